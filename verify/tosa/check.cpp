#include "verify/tosa/check.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.hpp"

namespace sfpusim::tosa {
namespace {

constexpr size_t listed_failures = 5;

/// A result that passes by flushing or overflowing may lie outside its tolerance, and uses all of it and no more.
double share_used(const Point& point, Tolerance tolerance, bool passed) {
  const double error = point.value - point.reference;
  const bool outward = (error < 0) == (point.reference < 0);
  const double share = std::abs(error) / (outward ? tolerance.away_from_zero : tolerance.toward_zero);
  if (passed) return std::isnan(share) ? 0 : std::min(share, 1.0);
  return share > 1 ? share : std::numeric_limits<double>::infinity();
}

void require_shape(const Array& array, std::string_view role, const Array& reference) {
  if (array.shape() != reference.shape()) {
    fail(ErrorKind::input, "the {} has shape {}, but the reference has shape {}", role,
         sfpusim::to_string(array.shape()), sfpusim::to_string(reference.shape()));
  }
}

}  // namespace

const FloatFormat& require_floats(const Tensors& tensors, std::string_view mode) {
  if (!tensors.format) fail(ErrorKind::input, "mode {} checks floats, but the result is of integers", mode);
  return *tensors.format;
}

Judgement judge_by(const Allowed& allowed, double value) {
  const bool passed = allowed.contains(value);
  return {allowed, passed, passed ? 0 : std::numeric_limits<double>::infinity()};
}

Outcome check_each(std::string rule, const Tensors& tensors, const std::function<Judgement(const Point&)>& judge) {
  Outcome outcome{.rule = std::move(rule), .shape = tensors.reference.shape()};
  const size_t count = tensors.reference.size();
  constexpr size_t block = 512;
  std::array<double, block> references;
  std::array<double, block> values;
  std::array<double, block> bounds{};
  for (size_t first = 0; first < count; first += block) {
    const size_t length = std::min(block, count - first);
    tensors.reference.read(first, {references.data(), length});
    tensors.implementation.read(first, {values.data(), length});
    if (tensors.bounds) tensors.bounds->read(first, {bounds.data(), length});
    for (size_t i = 0; i < length; ++i) {
      const Judgement judgement = judge({references[i], bounds[i], values[i]});
      outcome.bound_used = std::max(outcome.bound_used, judgement.used);
      if (!judgement.passed && outcome.failed_elements++ < listed_failures) {
        outcome.failures.push_back({first + i, references[i], values[i], judgement.allowed});
      }
    }
  }
  outcome.passed = outcome.failures.empty();
  if (!outcome.passed) outcome.message = to_string(outcome.failures[0], outcome.shape) + " under " + outcome.rule;
  return outcome;
}

Outcome check_tolerances(std::string rule, const Tensors& tensors, const FloatFormat& format,
                         const std::function<Tolerance(const Point&)>& tolerance_at) {
  size_t unbounded = 0;
  Outcome outcome = check_each(std::move(rule), tensors, [&](const Point& point) {
    const Tolerance tolerance = tolerance_at(point);
    Judgement judgement = judge_by(allowed(point.reference, tolerance, format), point.value);
    judgement.used = share_used(point, tolerance, judgement.passed);
    unbounded += judgement.passed && tolerance.toward_zero == std::numeric_limits<double>::infinity() ? 1 : 0;
    return judgement;
  });
  if (unbounded != 0) {
    outcome.warnings.push_back(fmt::format("the tolerance is infinite for {} of {} elements, so any value passes there",
                                           unbounded, tensors.reference.size()));
  }
  return outcome;
}

bool uses_bounds(const Rule& rule) {
  return std::holds_alternative<AbsError>(rule) || std::holds_alternative<DotProduct>(rule) ||
         std::holds_alternative<FpSpecial>(rule) || std::holds_alternative<RescaleInexact>(rule);
}

Outcome verify(const Rule& rule, const Tensors& tensors) {
  if (uses_bounds(rule) && !tensors.bounds) {
    fail(ErrorKind::input, "this mode needs a tensor of bounds; give it with --bounds");
  }
  if (tensors.bounds) require_shape(*tensors.bounds, "tensor of bounds", tensors.reference);
  require_shape(tensors.implementation, "implementation", tensors.reference);
  return std::visit([&](const auto& chosen) { return check(chosen, tensors); }, rule);
}

std::string to_string(const Failure& failure, const Shape& shape) {
  Shape position(shape.size());
  for (size_t axis = shape.size(), rest = failure.index; axis-- > 0; rest /= shape[axis]) {
    position[axis] = rest % shape[axis];
  }
  return fmt::format("element [{}] is {}, but the reference {} allows {}",
                     shape.empty() ? "0" : sfpusim::to_string(position), failure.value, failure.reference,
                     to_string(failure.allowed));
}

}  // namespace sfpusim::tosa
