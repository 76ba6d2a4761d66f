// Running another program, such as a compiler.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sfpusim {

struct ProcessOutcome {
  bool succeeded = false;
  std::string output;  ///< Standard output and error together, and the signal if one ended it.
};

/// Starts `command[0]` directly, with no shell, and waits for it. Variables that would change what a GCC reads are
/// left out of its environment, and its messages are in English.
ProcessOutcome run_process(std::vector<std::string> command);

/// A new private folder, removed with its contents.
class ScratchFolder {
 public:
  /// Inside `parent` if that can be written, and otherwise among the system's temporary files.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace sfpusim
