// The error that a run of rounded multiplications builds up, in words.
#pragma once

#include <cstddef>
#include <string>

namespace sfpusim::explainer {

class Drift {
 public:
  /// One multiplication that neither overflowed nor flushed. A factor of 1 that leaves the product alone is left out.
  void add(double before, double factor, double after);

  /// Sentences on the mean error of a step, and on what it comes to in a product of that many steps.
  [[nodiscard]] std::string text(size_t products) const;

 private:
  size_t steps_ = 0;
  double log_sum_ = 0;
  double square_sum_ = 0;
};

/// "0.26%", "93%"
std::string percent_text(double share);

}  // namespace sfpusim::explainer
