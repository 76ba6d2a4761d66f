#include "base/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>

#include "base/error.hpp"

namespace sfpusim {
namespace {

namespace fs = std::filesystem;

constexpr size_t max_output = 1 << 20;

std::string reason(int code) { return std::generic_category().message(code); }

std::vector<std::string> compiler_environment() {
  constexpr auto dropped =
      std::to_array<std::string_view>({"COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH", "DEPENDENCIES_OUTPUT",
                                       "GCC_EXEC_PREFIX", "LC_ALL", "LIBRARY_PATH", "MAKEFLAGS"});
  std::vector<std::string> variables{"LC_ALL=C"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::find(dropped, text.substr(0, text.find('='))) == dropped.end()) variables.emplace_back(text);
  }
  return variables;
}

std::vector<char*> c_list(std::vector<std::string>& texts) {
  std::vector<char*> list;
  list.reserve(texts.size() + 1);
  for (std::string& text : texts) list.push_back(text.data());
  list.push_back(nullptr);
  return list;
}

/// Gives 0, or the reason for failing.
int spawn(pid_t& child, std::vector<std::string>& command, int output) {
  std::vector<std::string> environment = compiler_environment();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  // A program just written is busy while a child that another thread is starting still holds it open.
  int error = ETXTBSY;
  for (int attempt = 0; attempt < 100 && error == ETXTBSY; ++attempt) {
    if (attempt > 0) usleep(10'000);
    error =
        posix_spawnp(&child, command[0].c_str(), &actions, nullptr, c_list(command).data(), c_list(environment).data());
  }
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string read_to_end(int input) {
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(input, block.data(), block.size())) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0 && text.size() < max_output) text.append(block.data(), static_cast<size_t>(count));
  }
  return text;
}

constexpr std::string_view scratch_prefix = "sfpusim-scratch-";

/// A killed run leaves its folder behind, and no compiler works for a day.
void remove_abandoned_scratch(const fs::path& parent) {
  const auto cutoff = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end; entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().filename().native().starts_with(scratch_prefix) && entry->last_write_time(ignored) < cutoff) {
      fs::remove_all(entry->path(), ignored);
    }
  }
}

}  // namespace

ProcessOutcome run_process(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail(ErrorKind::input, "cannot start {}: {}", command[0], reason(errno));
  pid_t child = 0;
  const int error = spawn(child, command, ends[1]);
  close(ends[1]);
  ProcessOutcome outcome{.output = read_to_end(ends[0])};
  close(ends[0]);
  if (error != 0) fail(ErrorKind::input, "cannot start {}: {}", command[0], reason(error));

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail(ErrorKind::input, "cannot wait for {}: {}", command[0], reason(errno));
  }
  outcome.succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
  if (WIFSIGNALED(status)) outcome.output += fmt::format("{} was ended by signal {}\n", command[0], WTERMSIG(status));
  return outcome;
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::error_code ignored;
  fs::create_directories(parent, ignored);
  remove_abandoned_scratch(parent);
  for (const fs::path& place : {parent, fs::temp_directory_path(ignored), fs::path("/tmp")}) {
    std::string pattern = (place / scratch_prefix).string() + "XXXXXX";
    if (place.empty() || mkdtemp(pattern.data()) == nullptr) continue;
    path_ = fs::absolute(pattern);
    return;
  }
  fail(ErrorKind::input, "cannot create a folder to compile in: {}", reason(errno));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace sfpusim
