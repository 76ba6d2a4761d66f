#include <fmt/core.h>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {

Outcome check(const Ulp& rule, const Tensors& tensors) {
  const FloatFormat& format = require_floats(tensors, "ULP");
  const std::string lower =
      rule.toward_zero == rule.away_from_zero ? "" : fmt::format(", ulp_lower = {}", rule.toward_zero);
  const auto tolerance = [&](const Point& point) {
    const double unit = ulp(point.reference, format);
    return Tolerance{rule.toward_zero * unit, rule.away_from_zero * unit};
  };
  return check_tolerances(fmt::format("ULP (ulp = {}{})", rule.away_from_zero, lower), tensors, format, tolerance);
}

}  // namespace sfpusim::tosa
