#include <fmt/core.h>

#include <algorithm>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {

Outcome check(const Relative& rule, const Tensors& tensors) {
  const FloatFormat& format = require_floats(tensors, "RELATIVE");
  const std::string name =
      fmt::format("RELATIVE (max = {}, scale = {}, ulp_bound = {})", rule.max, rule.scale, rule.ulp_bound);
  return check_tolerances(name, tensors, format, [&](const Point& point) {
    const double tolerance = std::max(rule.max * rule.scale, rule.ulp_bound * ulp(point.reference, format));
    return Tolerance{tolerance, tolerance};
  });
}

}  // namespace sfpusim::tosa
