#include "cli/command.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <memory>

#include "arch/literal.hpp"
#include "base/names.hpp"

namespace sfpusim::cli {
namespace {

/// Redraws one line of the terminal, and clears it when the job is done.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(double done) {
    constexpr int width = 40;
    const Clock::time_point now = Clock::now();
    if (done >= 1) return clear();
    if (now - drawn_at_ < std::chrono::milliseconds(200) || done <= 0) return;
    const double left = std::chrono::duration<double>(now - start_).count() * (1 - done) / done;
    fmt::print(stderr, "\r[{:<{}}] {:3.0f}%, {:.0f} s left\033[K", std::string(static_cast<size_t>(done * width), '#'),
               width, 100 * done, left);
    drawn_at_ = now;
    visible_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void clear() {
    if (visible_) std::fputs("\r\033[K", stderr);
    visible_ = false;
  }

  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_at_ = start_;
  bool visible_ = false;
};

}  // namespace

std::vector<std::string> Arguments::all(const std::string& name) const {
  return has(name) ? given_.at(name) : std::vector<std::string>();
}

std::string Arguments::text(const std::string& name) const { return has(name) ? given_.at(name).back() : ""; }

std::vector<std::string> Arguments::list(const std::string& name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    for (size_t start = 0; start <= value.size();) {
      const size_t end = std::min(value.find(',', start), value.size());
      std::string item = value.substr(start, end - start);
      std::erase(item, ' ');
      items.push_back(std::move(item));
      start = end + 1;
    }
  }
  return items;
}

double parse_number(const std::string& text, const std::string& what) {
  if (const std::optional<double> number = typed_number(text)) return *number;
  fail(ErrorKind::usage, "{} needs a number, not '{}'", what, text);
}

std::optional<double> Arguments::number(const std::string& name) const {
  return has(name) ? std::optional(parse_number(text(name), name)) : std::nullopt;
}

std::optional<uint64_t> Arguments::whole(const std::string& name, uint64_t least, uint64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::string digits = text(name);
  const bool hex = digits.starts_with("0x");
  const char* last = digits.data() + digits.size();
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data() + (hex ? 2 : 0), last, value, hex ? 16 : 10);
  if (error != std::errc() || end != last || value < least || value > most) {
    fail(ErrorKind::usage, "{} needs a whole number from {} to {}, not '{}'", name, least, most, digits);
  }
  return value;
}

Arguments Arguments::with(const std::string& name, std::vector<std::string> values) const {
  Arguments changed = *this;
  changed.given_.erase(name);
  if (!values.empty()) changed.given_[name] = std::move(values);
  return changed;
}

Threads host_from(const Arguments& arguments) {
  Threads host{.count = static_cast<int>(arguments.whole("--threads", 1, 4096).value_or(0))};
  if (isatty(STDERR_FILENO) != 0) {
    host.progress = [bar = std::make_shared<ProgressBar>()](double done) { bar->show(done); };
  }
  return host;
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(ErrorKind::input, "cannot write to standard output");
  }
}

void print(const Json& json) { print(json_text(json)); }

}  // namespace sfpusim::cli
