#include "verify/tosa/interval.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/names.hpp"

namespace sfpusim::tosa {

double ulp(double reference, const FloatFormat& format) {
  if (reference == 0 || !std::isfinite(reference)) return 0;
  return std::ldexp(1.0, std::ilogb(std::max(std::abs(reference), format.min_normal)) - format.fraction_bits);
}

bool Allowed::contains(double value) const {
  if (std::isnan(value)) return nan;
  return (zero && value == 0) || (low <= value && value <= high);
}

Allowed allowed(double reference, Tolerance tolerance, const FloatFormat& format) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (std::isnan(reference)) return only_nan;
  if (!(tolerance.toward_zero >= 0 && tolerance.away_from_zero >= 0)) return {};
  if (tolerance.toward_zero == infinity && tolerance.away_from_zero == infinity) return anything;

  const auto overflowed = [&](double end) {
    return std::abs(end) > format.max_finite ? std::copysign(infinity, end) : end;
  };
  const double inner = overflowed(std::abs(reference) - tolerance.toward_zero);
  const double outer = overflowed(std::abs(reference) + tolerance.away_from_zero);
  return {.low = reference < 0 ? -outer : inner,
          .high = reference < 0 ? -inner : outer,
          .zero = format.may_flush && inner < format.min_normal,
          .nan = !format.has_infinity && outer == infinity};
}

std::string to_string(const Allowed& allowed) {
  std::vector<std::string> parts;
  if (allowed.low <= allowed.high) parts.push_back(fmt::format("[{}, {}]", allowed.low, allowed.high));
  if (allowed.zero && !(allowed.low <= 0 && 0 <= allowed.high)) parts.emplace_back("0");
  if (allowed.nan) parts.emplace_back("NaN");
  return parts.empty() ? "nothing" : join(parts, " or ");
}

// pow(1 + u, n) - 1 would cancel, and give 0 once 1 + u rounds to 1.
double product_error(double factors, double fraction_bits) {
  return std::expm1(factors * std::log1p(std::exp2(-(fraction_bits + 1))));
}

}  // namespace sfpusim::tosa
