#include "base/wording.hpp"

#include <fmt/format.h>

#include <cmath>

namespace sfpusim {

std::string percent(double share, Precision precision) {
  const double value = 100 * share;
  const double size = std::abs(value);
  if (precision.kind == Precision::Kind::decimals) return fmt::format("{:.{}f}%", value, precision.count);
  if (precision.kind == Precision::Kind::digits) {
    const bool whole = size >= std::pow(10, precision.count - 1) && size < 1e6;
    return whole ? fmt::format("{:.0f}%", value) : fmt::format("{:.{}g}%", value, precision.count);
  }
  const bool would_vanish = size > 0 && size < std::pow(10, -precision.count);
  std::string text =
      fmt::format("{:.{}f}", value, would_vanish ? static_cast<int>(-std::log10(size)) + 1 : precision.count);
  if (text.find('.') != std::string::npos) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "%";
}

std::string with_commas(size_t count) {
  std::string text = std::to_string(count);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string counted(size_t count, std::string_view noun) {
  const bool hisses = noun.ends_with("ch") || noun.ends_with('s');
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : (hisses ? "es" : "s"));
}

}  // namespace sfpusim
