// Every input of a dtype, in constant memory. docs/sweeps.md has the definitions and the format of a part.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "verify/case.hpp"
#include "verify/sweep/tally.hpp"

namespace sfpusim {

/// Both ends are included.
struct SweepRange {
  double low = 0;
  double high = 0;
};

/// "LO:HI"
SweepRange parse_sweep_range(std::string_view text);
std::string to_string(SweepRange range);

/// One of `count` shares of a sweep. They may be numbered from 0 or from 1: `count` is another name for 0.
struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;
};

/// "I/N"
Shard parse_shard(std::string_view text);
std::string to_string(Shard shard);

/// A golden that is no expression. It is called from several threads, with `count` values of each operand.
struct GoldenFunction {
  std::string name;
  std::function<void(std::span<const double* const> operands, double* out, size_t count)> apply;
};

struct SweepOperand {
  std::string name;
  DType dtype = DType::bfloat16;
  std::optional<SweepRange> range;
};

/// What is swept. The parts of one sweep agree on all of it.
struct SweepSubject {
  std::string name;
  Arch arch = Arch::wormhole;
  std::vector<SweepOperand> operands;
  DType output_dtype = DType::bfloat16;
  std::string golden;
  std::map<std::string, double> params;
  std::optional<double> ulp_limit;
  std::string fingerprint;  ///< A digest of the launches and their instructions.
  std::vector<Provenance> provenance;
  std::vector<Diagnostic> diagnostics;
  double cycles_per_tile = 0;
};

/// The result of a whole sweep, or of one shard of it.
struct Sweep {
  SweepSubject subject;
  Shard shard;
  SweepTally tally;
  std::vector<SweepPoint> specials;  ///< Zeros, infinities, NaN and the smallest normals, whatever the range.
};

/// `ranges` has one for each operand, one for them all, or none. Of the case's inputs only the dtypes are used, and
/// of its checks only `max_ulp` may be set.
Sweep sweep(const Case& c, const std::vector<SweepRange>& ranges = {}, Shard shard = {}, const Threads& host = {});

/// A sweep's `specials` alone.
std::vector<SweepPoint> special_values(const Case& c);

/// The result is the golden rounded to the dtype. Two NaNs agree; -0 and 0 do not.
bool special_agrees(const SweepPoint& point, DType dtype);

/// The largest error if a result that is 0 for a normal golden counts as one too.
double max_ulp_with_zeroed(const Sweep& result);

/// Why the sweep fails its ULP limit; nothing if it passes or has none.
std::optional<std::string> sweep_failure(const Sweep& result);

/// A sweep as JSON text that needs none of the user's files and no compiler, for a worker on another machine.
std::string sweep_job(const Case& c, const std::vector<SweepRange>& ranges = {});
Sweep run_sweep_job(std::string_view job, Shard shard = {}, const Threads& host = {});

/// The versioned file that holds a shard's result.
std::string part_text(const Sweep& part);

struct PartFile {
  std::string name;  ///< For errors.
  std::string text;
};

/// Exactly the whole sweep's result, in whatever order the parts come. Refuses missing, repeated and mismatched ones.
Sweep merge_parts(const std::vector<PartFile>& parts);

}  // namespace sfpusim
