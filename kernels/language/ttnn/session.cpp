#include "kernels/language/ttnn/session.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "kernels/sfpi/python.hpp"
#include "kernels/sfpi/toolchain.hpp"

namespace sfpusim::language {
namespace {

/// The child's standard input is a socket that carries both requests and answers. It ends when that closes.
class Session {
 public:
  explicit Session(std::vector<std::string> command) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(command[0], errno);
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const int error = posix_spawnp(&child_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    fail_to_start(command[0], error);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    shutdown(socket_, SHUT_RDWR);
    close(socket_);
    waitpid(child_, nullptr, 0);
  }

  void write(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) bytes = bytes.subspan(moved(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
  }

  void read(std::span<std::byte> bytes) const {
    while (!bytes.empty()) bytes = bytes.subspan(moved(recv(socket_, bytes.data(), bytes.size(), 0)));
  }

  [[nodiscard]] std::string read_line() const {
    std::string line;
    while (!line.ends_with('\n')) read(std::as_writable_bytes(std::span(&*line.insert(line.end(), '\0'), 1)));
    line.pop_back();
    return line;
  }

 private:
  [[noreturn]] static void fail_to_start(const std::string& python, int error) {
    fail(ErrorKind::input, "cannot start {}: {}", python, std::generic_category().message(error));
  }

  static size_t moved(ssize_t count) {
    if (count == 0 || (count < 0 && errno != EINTR)) fail(ErrorKind::input, "ttnn's process ended without a result");
    return count < 0 ? 0 : static_cast<size_t>(count);
  }

  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace

std::string ttnn_interpreter() {
  const sfpi::PythonPackage& package = sfpi::python_package();
  if (sfpi::python_entry_script().empty()) {
    fail(ErrorKind::unsupported, "--release ttnn needs sfpusim's Python package, which is not beside this program");
  }
  if (!sfpi::installed_ttnn().empty()) return package.interpreter;
  if (const auto own = sfpi::private_ttnn_environment(); !own.empty() && !package.named) return own / "bin/python";
  fail(ErrorKind::unsupported,
       "--release ttnn needs ttnn, and {} has none: 'pip install ttnn torch', or name another with --python",
       package.interpreter);
}

TtnnAnswer run_in_ttnn(std::string_view board, const std::string& request, std::span<const Array> operands,
                       const TensorType& result) {
  static std::mutex mutex;
  static std::map<std::vector<std::string>, Session> sessions;
  const std::vector<std::string> command{ttnn_interpreter(), sfpi::python_entry_script(), "op", std::string(board)};
  const std::scoped_lock lock(mutex);
  const Session& session = sessions.try_emplace(command, command).first->second;
  try {
    session.write(std::as_bytes(std::span(request)));
    for (const Array& operand : operands) session.write(std::as_bytes(operand.words()));
    if (const std::string problem = session.read_line(); !problem.empty()) fail(ErrorKind::unsupported, "{}", problem);
    Words words(element_count(result.shape));
    session.read(std::as_writable_bytes(std::span(words)));
    std::array<uint64_t, 2> counts{};
    session.read(std::as_writable_bytes(std::span(counts)));
    return {{result.shape, element_for(result.dtype), std::move(words)}, {static_cast<double>(counts[0]), counts[1]}};
  } catch (const Error&) {
    sessions.erase(command);
    throw;
  }
}

}  // namespace sfpusim::language
