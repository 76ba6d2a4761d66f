// Compiled kernels, kept under the content of everything that went into them.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace sfpusim::sfpi {

struct Build {
  std::string elf;
  std::vector<std::filesystem::path> headers;  ///< The files that the compiler read, its own aside.
  std::filesystem::file_time_type started;
};

/// The builds of one command line. Files are only ever replaced whole, so any number of processes may share a folder.
/// A cache that cannot be read or written is an empty one.
class BuildCache {
 public:
  /// `recipe` is all that decides the output beside the headers, which are looked for in `search_path`.
  BuildCache(std::filesystem::path folder, const std::string& recipe, std::vector<std::filesystem::path> search_path);

  [[nodiscard]] std::optional<std::string> find() const;
  void keep(const Build& build) const;

 private:
  [[nodiscard]] std::filesystem::path list_path() const { return folder_ / (key_ + ".headers"); }
  [[nodiscard]] std::filesystem::path elf_path(const std::vector<std::filesystem::path>& headers) const;

  std::filesystem::path folder_;
  std::string key_;
  std::vector<std::filesystem::path> search_path_;
};

/// The prerequisites of the one rule that GCC writes with -MMD.
std::vector<std::filesystem::path> parse_dependencies(std::string_view rule);

}  // namespace sfpusim::sfpi
