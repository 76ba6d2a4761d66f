#include "verify/explain/drift.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/wording.hpp"

namespace sfpusim::explainer {

void Drift::add(double before, double factor, double after) {
  if (factor == 1 && after == before) return;
  const double error = std::log(after / (before * factor));
  if (!std::isfinite(error)) return;
  ++steps_;
  log_sum_ += error;
  square_sum_ += error * error;
}

std::string Drift::text(size_t products) const {
  if (square_sum_ == 0) return {};
  const auto steps = static_cast<double>(steps_);
  const double each = std::max(std::round(steps / static_cast<double>(products)), 1.0);
  const double bias = log_sum_ / steps;
  const double spread = std::sqrt(std::max(square_sum_ / steps - bias * bias, 0.0));
  const std::string length = fmt::format("{:.0f} step{}", each, each == 1 ? "" : "s");
  const std::string mean =
      fmt::format("{} {} on average", bias < 0 ? "loses" : "gains", percent_text(std::expm1(bias)));
  if (std::abs(bias) * each < spread * std::sqrt(each)) {
    return fmt::format(" A step {}, which is small beside its scatter of {}; over {} the scatter grows to about {}.",
                       mean, percent_text(spread), length, percent_text(spread * std::sqrt(each)));
  }
  return fmt::format(" A step {}. That bias compounds: over {} it multiplies the product by {:.3g}.", mean, length,
                     std::exp(bias * each));
}

std::string percent_text(double share) {
  return std::abs(share) < 1e-5 ? "under 0.001%" : percent(std::abs(share), significant(2));
}

}  // namespace sfpusim::explainer
