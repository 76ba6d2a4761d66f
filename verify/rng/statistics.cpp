#include "verify/rng/statistics.hpp"

#include <fmt/core.h>

#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace sfpusim::rng {

void ChiSquare::add(double deviation, double variance) {
  if (deviation != 0) statistic += deviation * deviation / variance;
}

double ChiSquare::p_value() const {
  // Boost's default policy works in long double, whose width differs between hosts.
  using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  if (!std::isfinite(statistic)) return 0;
  return boost::math::gamma_q(static_cast<double>(freedom) / 2, statistic / 2, Policy());
}

std::string ChiSquare::text() const {
  return fmt::format("chi-square {:.1f} with {} degree{} of freedom", statistic, freedom, freedom == 1 ? "" : "s");
}

double log_tail_bound(double sum, double variance, double largest) {
  if (sum == 0) return std::numbers::ln2;
  return std::numbers::ln2 - sum * sum / (2 * (variance + largest * std::abs(sum) / 3));
}

}  // namespace sfpusim::rng
