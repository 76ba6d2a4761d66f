// One source under one toolchain.
#pragma once

#include <optional>

#include "kernels/sfpi/cache.hpp"
#include "kernels/sfpi/headers.hpp"
#include "kernels/sfpi/sfpi.hpp"
#include "kernels/sfpi/toolchain.hpp"

namespace sfpusim::sfpi {

class Compilation {
 public:
  /// `earlier` names the toolchains that are tried before this one. Fails if this one has no such source.
  Compilation(std::string path, const SfpiOptions& options, Toolchain toolchain, const SfpiTarget& target,
              std::string earlier);

  /// The ELF file of an earlier build.
  [[nodiscard]] std::optional<std::string> kept() const { return cache().find(); }
  /// Nothing if it does not compile, and then `output` is that of the nearest try.
  [[nodiscard]] std::optional<std::string> compile();
  [[nodiscard]] const std::string& output() const { return output_; }
  [[noreturn]] void fail_to_compile() const;
  [[nodiscard]] SfpiKernel kernel(std::string elf) const;

 private:
  void read_source(const SfpiOptions& options);
  [[nodiscard]] std::string with_short_paths(const std::string& message) const;
  /// The kernel's file as the user named it, and tt-metal's others from the top of their tree.
  [[nodiscard]] std::string short_name(const std::filesystem::path& file) const;
  [[nodiscard]] BuildCache cache() const;
  [[nodiscard]] std::string recipe() const;
  [[nodiscard]] std::vector<std::string> command(const std::filesystem::path& driver,
                                                 const std::filesystem::path& scratch, Headers headers) const;

  std::string label_;
  Arch arch_;
  Toolchain toolchain_;
  std::vector<std::string> arguments_;
  std::string earlier_;
  std::vector<std::filesystem::path> search_path_;
  std::filesystem::path source_;  ///< Empty for the compute API alone.
  std::vector<std::string> included_;
  std::filesystem::path folder_ = cache_folder().empty() ? std::filesystem::path() : cache_folder() / "kernels";
  std::vector<Headers> tries_;
  std::string entry_points_;
  std::string output_;
};

}  // namespace sfpusim::sfpi
