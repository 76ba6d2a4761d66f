#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {

Outcome check(const ReduceProduct& rule, const Tensors& tensors) {
  const FloatFormat& format = require_floats(tensors, "REDUCE_PRODUCT");
  const double bits = rule.fraction_bits.value_or(format.fraction_bits);
  const double error = product_error(rule.factors, bits);
  const std::string name =
      fmt::format("REDUCE_PRODUCT (n = {}, m = {}, relative error {:.4g})", rule.factors, bits, error);
  Outcome outcome = check_tolerances(name, tensors, format, [&](const Point& point) {
    const double tolerance = std::max(std::abs(point.reference), format.min_normal) * error;
    return Tolerance{tolerance, tolerance};
  });
  if (error >= 1) {
    outcome.warnings.push_back(fmt::format(
        "TOSA's bound for {} factors is {:.4g} times the product: it accepts zero and the wrong sign, so a pass says "
        "little",
        rule.factors, error));
  }
  return outcome;
}

}  // namespace sfpusim::tosa
