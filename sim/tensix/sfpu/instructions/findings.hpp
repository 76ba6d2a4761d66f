// Diagnostics and errors, tied to the instructions that cause them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/error.hpp"
#include "sim/diagnostic.hpp"

namespace sfpusim::sfpu {

/// An instruction word and where it was written. Without a file, `line` is only a number that its maker knows it by.
struct Site {
  uint32_t word = 0;
  std::string_view file;
  uint32_t line = 0;

  bool operator==(const Site&) const = default;
};

struct Refusal : Error {
  Refusal(const std::string& message, uint32_t at) : Error(ErrorKind::input, message), line(at) {}

  uint32_t line;
};

/// "SFPMAD at log.s:12".
std::string describe(const Site& site);

/// Throws a Refusal, with the site's position before the reason.
[[noreturn]] void refuse(const Site& site, std::string_view reason);

/// Gathers one Diagnostic for each fault in the source, however often a loop or REPLAY repeats it.
class Findings {
 public:
  enum class Mode : uint8_t { ignore, count, only_new };

  Mode mode = Mode::count;

  /// `subject` tells apart the faults of one instruction: a register's name, say.
  void add(Diagnostic::Kind kind, const Site& site, std::string_view subject, std::string message,
           const Site& related = {});

  /// Notes a read that may find its operand unset, which only `prune` can tell. Returns its number.
  uint32_t suspect(const Site& site, std::string subject, std::string_view advice);
  void confirm(uint32_t read, bool in_every_lane);

  [[nodiscard]] const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

 private:
  struct Read {
    Site site;
    std::string subject;
    std::string_view advice;
    Mode mode;
  };

  std::vector<Diagnostic> diagnostics_;
  std::map<std::tuple<Diagnostic::Kind, std::string_view, uint32_t, uint32_t, uint32_t, std::string>, size_t> seen_;
  std::vector<Read> reads_;
};

}  // namespace sfpusim::sfpu
