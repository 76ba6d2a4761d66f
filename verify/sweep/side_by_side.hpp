// Sweeps of several kernels over the same inputs, and their errors on a user's own tensor.
#pragma once

#include "verify/sweep/sweep.hpp"

namespace sfpusim {

/// Each input counts as often as the user's tensor has it.
struct WeightedErrors {
  Tally tally;
  double mean_ulp = 0;                ///< Over all that are scored or zeroed, as is the tally's largest.
  std::vector<std::string> warnings;  ///< What the tensor's file leaves in doubt.
};

struct SweptKernel {
  std::string label;
  Sweep sweep;
  std::optional<WeightedErrors> weighted;
  bool best = false;  ///< No other is as accurate and as fast, and better in one of the two.

  /// The weighted mean if there is one, and otherwise the largest.
  [[nodiscard]] double error() const { return weighted ? weighted->mean_ulp : max_ulp_with_zeroed(sweep); }
};

/// `weights` has a tensor for each operand, or is empty. Its elements outside the ranges are left out.
std::vector<SweptKernel> side_by_side(const Case& base, const std::vector<OpSource>& ops,
                                      const std::vector<SweepRange>& ranges, const std::vector<Input>& weights,
                                      const std::optional<GoldenFunction>& golden = {}, const Threads& host = {});

/// For each pair of an error and a cost, whether no other pair is better in one and no worse in the other.
std::vector<bool> best_trade_offs(const std::vector<std::pair<double, double>>& points);

}  // namespace sfpusim
