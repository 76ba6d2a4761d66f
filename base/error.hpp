// The one exception that the library throws.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace sfpusim {

enum class ErrorKind {
  usage,        ///< A wrong option, name or combination.
  input,        ///< A file, tensor or program that cannot be read or run.
  unsupported,  ///< Something that this chip or release does not have.
  cancelled,    ///< The caller asked to stop.
};

class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace sfpusim
