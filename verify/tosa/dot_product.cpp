#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "verify/tosa/check.hpp"

namespace sfpusim::tosa {
namespace {

bool rounds_to_infinity(double value, const FloatFormat& format) {
  return format.has_infinity && std::abs(value) >= format.max_finite + ulp(format.max_finite, format) / 2;
}

/// Of the errors, each in units of half a last place of its element's bound.
struct Sums {
  double errors = 0;
  double squares = 0;
};

Judgement judge_element(const DotProduct& rule, const Point& point, const FloatFormat& format, Sums& sums) {
  const double half_place = std::ldexp(1.0, -(format.fraction_bits + 1));
  if (std::isnan(point.reference)) return judge_by(only_nan, point.value);
  if (std::isnan(point.bound) || rounds_to_infinity(point.bound * (1 + rule.abs_bound * half_place), format)) {
    return {anything};
  }
  if (point.bound == 0) return judge_by(point.reference == 0 ? Allowed{0, 0} : Allowed{}, point.value);

  const double unit = std::max(point.bound * half_place, format.min_normal);
  const double error = (point.value - point.reference) / unit;
  sums.errors += error;
  sums.squares += error * error;
  const Allowed interval{point.reference - rule.abs_bound * unit, point.reference + rule.abs_bound * unit};
  if (std::isnan(error)) return {interval, false, std::numeric_limits<double>::infinity()};
  return {interval, std::abs(error) <= rule.abs_bound, error == 0 ? 0 : std::abs(error) / rule.abs_bound};
}

void check_sum(Outcome& outcome, std::string_view what, double sum, double limit) {
  if (sum > 0) outcome.bound_used = std::max(outcome.bound_used, sum / limit);
  if (!outcome.passed || sum <= limit) return;
  outcome.passed = false;
  outcome.message =
      fmt::format("every element is within its bound, but {} is {:.6g}, above the {:.6g} allowed under {}", what, sum,
                  limit, outcome.rule);
}

}  // namespace

Outcome check(const DotProduct& rule, const Tensors& tensors) {
  const FloatFormat& format = require_floats(tensors, "DOT_PRODUCT");
  const std::string name = fmt::format("DOT_PRODUCT (s = {}, abs_bound = {}, variance_error_bound = {:.6g})",
                                       rule.data_set, rule.abs_bound, rule.variance_bound);
  Sums sums;
  Outcome outcome =
      check_each(name, tensors, [&](const Point& point) { return judge_element(rule, point, format, sums); });
  const auto count = static_cast<double>(tensors.reference.size());
  check_sum(outcome, "the sum of the squared errors", sums.squares, rule.variance_bound * count);
  // Only in TOSA's data sets 3 to 5 should the errors have no bias.
  if (rule.data_set >= 3 && rule.data_set <= 5) {
    check_sum(outcome, "the bias (the sum of the errors)", std::abs(sums.errors),
              std::sqrt(10 * rule.variance_bound * count));
  }
  return outcome;
}

}  // namespace sfpusim::tosa
