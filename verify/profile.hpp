// Where a result's errors lie, in a fixed amount of data whatever the tensor's size.
#pragma once

#include <string>
#include <vector>

#include "verify/run.hpp"
#include "verify/sweep/tally.hpp"

namespace sfpusim {

struct ErrorProfile {
  /// The element with the largest ULP error in one interval of positions.
  struct Sample {
    double position = 0;
    double golden = 0;
    double result = 0;
    double ulp = 0;  ///< NaN if the interval has only non-finite goldens or results.
  };

  /// What a position is the value of. Empty where the op is not element-wise, and a position is an index.
  std::string operand;
  bool sole_operand = false;  ///< The golden is a function of the position.
  bool logarithmic = false;   ///< The intervals are equal in ratio rather than in width.
  std::vector<Sample> samples;
  UlpHistogram histogram{};  ///< Of the elements where both sides are finite.
};

/// Empty without a golden.
ErrorProfile error_profile(const Prepared& prepared, const Result& result, const Threads& host = {});

}  // namespace sfpusim
