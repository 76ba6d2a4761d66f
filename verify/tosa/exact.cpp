#include <cmath>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {

Outcome check(const Exact& /*rule*/, const Tensors& tensors) {
  if (tensors.format && tensors.format->may_flush) {
    return check_tolerances("EXACT", tensors, *tensors.format, [](const Point&) { return Tolerance{}; });
  }
  // Integers and 8-bit floats have no allowance for flushing or overflow.
  return check_each("EXACT", tensors, [](const Point& point) {
    return judge_by(std::isnan(point.reference) ? only_nan : Allowed{point.reference, point.reference}, point.value);
  });
}

}  // namespace sfpusim::tosa
