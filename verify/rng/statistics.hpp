// Tail probabilities.
#pragma once

#include <cstddef>
#include <string>

namespace sfpusim::rng {

struct ChiSquare {
  double statistic = 0;
  size_t freedom = 0;

  /// One term. For a bin of a histogram the variance is the expected count.
  void add(double deviation, double variance);
  [[nodiscard]] double p_value() const;
  /// "chi-square 3.1 with 2 degrees of freedom"
  [[nodiscard]] std::string text() const;
};

/// The logarithm of Bernstein's bound on the chance that a sum of independent terms, each with mean 0 and no larger
/// than `largest`, is as far from 0 as `sum`. Unlike the normal law, it holds for rare events too.
double log_tail_bound(double sum, double variance, double largest);

}  // namespace sfpusim::rng
