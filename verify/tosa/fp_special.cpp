#include <cmath>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {
namespace {

/// Magnitudes are not compared: only whether a value is finite, and its sign.
Allowed same_class(const Point& point, const FloatFormat& format) {
  if (std::isnan(point.reference)) return only_nan;
  Allowed result{point.reference, point.reference, point.reference == 0, std::isnan(point.bound)};
  if (std::isfinite(point.reference)) {
    result.low = std::signbit(point.reference) ? -format.max_finite : 0.0;
    result.high = std::signbit(point.reference) ? -0.0 : format.max_finite;
  }
  return result;
}

}  // namespace

Outcome check(const FpSpecial& /*rule*/, const Tensors& tensors) {
  const FloatFormat& format = require_floats(tensors, "FP_SPECIAL");
  return check_each("FP_SPECIAL", tensors, [&](const Point& point) -> Judgement {
    const Allowed allowed = same_class(point, format);
    // The sign of a zero counts here, unless the reference is a zero too.
    if (point.value == 0 && point.reference != 0 && std::signbit(point.value) != std::signbit(point.reference)) {
      return {allowed, false, std::numeric_limits<double>::infinity()};
    }
    return judge_by(allowed, point.value);
  });
}

}  // namespace sfpusim::tosa
