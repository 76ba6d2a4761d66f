#include <algorithm>
#include <cmath>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {
namespace {

/// std::max returns its first argument when either is NaN, and the verdicts depend on that.
double scaled_error(const AbsError& rule, const Point& point, const FloatFormat& format) {
  const double magnitude = std::abs(rule.bound_as_magnitude ? point.bound : point.reference);
  const double factor = rule.bound_as_magnitude ? rule.base_bound : point.bound + rule.base_bound;
  if (magnitude == 0 && !std::isfinite(factor)) return 0;
  double scale = std::max(magnitude, format.min_normal);
  if (rule.lower_bound > 0) scale = std::max(rule.lower_bound / factor, scale);
  return std::exp2(-std::floor(format.fraction_bits / rule.normal_divisor)) * scale * factor;
}

}  // namespace

Outcome check(const AbsError& rule, const Tensors& tensors) {
  const FloatFormat& format = require_floats(tensors, "ABS_ERROR");
  return check_tolerances("ABS_ERROR", tensors, format, [&](const Point& point) {
    double tolerance = scaled_error(rule, point, format);
    if (rule.max_compare > 0) tolerance = std::max(tolerance, rule.max_compare);
    return Tolerance{tolerance, tolerance};
  });
}

}  // namespace sfpusim::tosa
