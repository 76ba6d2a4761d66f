// A sweep's op, resolved once for a block of inputs.
#pragma once

#include "verify/sweep/domain.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {

struct SweepPlan {
  Op op;  ///< Every operand, and the result, is `batch_size` elements in one row.
  std::function<void(const double* const* operands, double* out, size_t count)> golden;
  RunOptions options;
  SweepSubject subject;
  Domain domain;
};

/// Refuses an op that is not element-wise or has no golden.
SweepPlan plan_sweep(const Case& c, const std::vector<SweepRange>& ranges,
                     const std::optional<GoldenFunction>& function = {});

Sweep sweep(const SweepPlan& plan, Shard shard = {}, const Threads& host = {});

/// The results for `batch_size` encodings of the last operand, from `first` on.
Words sweep_block(const SweepPlan& plan, const Group& group, uint64_t first);

}  // namespace sfpusim
