#include "kernels/language/release.hpp"

#include <charconv>

#include "base/names.hpp"

namespace sfpusim {
namespace {

/// Takes a number of exactly this many digits, and the dash after it. -1 if there is none.
int take_field(std::string_view& text, size_t digits) {
  int value = -1;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + digits) return -1;
  text.remove_prefix(digits);
  if (text.size() > 1 && text[0] == '-') text.remove_prefix(1);
  return value;
}

}  // namespace

Release parse_release(std::string_view text) {
  const std::string key = lower_case(text);
  if (key == "newest" || key == "latest") return {};
  if (key == "ttnn") return ttnn_release;
  const std::string_view version = std::string_view(key).substr(key.starts_with('v') ? 1 : 0);
  if (version == "0.59" || version.starts_with("0.59.")) return {202506};
  std::string_view rest = text;
  const int year = take_field(rest, 4);
  const int month = take_field(rest, 2);
  const int day = rest.empty() ? 1 : take_field(rest, 2);
  if (year < 2000 || month < 1 || month > 12 || day < 1 || day > 31 || !rest.empty()) {
    fail(ErrorKind::usage, "release '{}' is not a year and month of tt-metal, such as 2023-12 or 2025-06, nor 'ttnn'",
         text);
  }
  return {year * 100 + month};
}

std::string to_string(Release release) {
  if (release == ttnn_release) return "ttnn";
  return release == Release{} ? "newest" : fmt::format("{}-{:02}", release.yyyymm / 100, release.yyyymm % 100);
}

}  // namespace sfpusim
