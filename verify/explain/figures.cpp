#include "verify/explain/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"

namespace sfpusim::explainer {

std::string figure(double value, int digits) {
  if (std::isnan(value)) return "nan";
  const bool short_integer = std::abs(value) >= 1000 && std::abs(value) < 1e7 && digits <= 7;
  if (short_integer) digits = std::max(digits, static_cast<int>(std::log10(std::abs(value))) + 1);
  return fmt::format("{:.{}g}", value, digits);
}

int digits_apart(double a, double b) {
  const double closeness = std::max(std::abs(a), std::abs(b)) / std::abs(a - b);
  return std::isfinite(closeness) ? std::clamp(static_cast<int>(std::log10(closeness)) + 3, 4, 12) : 4;
}

std::string operand_figure(double value) {
  if (!std::isfinite(value) || std::abs(value) > 0x1.fffffep127) return figure(value);
  if (value == std::trunc(value) && std::abs(value) < 1e10) return fmt::format("{:.0f}", value);
  const auto narrow = static_cast<float>(value);
  return narrow == 0 ? figure(value) : fmt::format("{}", narrow);
}

std::string pcc_figure(double pcc) {
  const int decimals = pcc < 1 ? std::clamp(static_cast<int>(-std::log10(1 - pcc)) + 2, 3, 9) : 0;
  return fmt::format("{:.{}f}", pcc, decimals);
}

std::string listed(std::span<const std::string> items, size_t most) {
  if (items.size() < 2) return join(items);
  if (items.size() > most) return fmt::format("{} and {} more", join(items.first(most)), items.size() - most);
  return join(items.first(items.size() - 1)) + " and " + items.back();
}

}  // namespace sfpusim::explainer
