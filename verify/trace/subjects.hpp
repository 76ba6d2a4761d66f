// Snapshots of the two things besides a single case that a trace can hold: a sweep, and a ttnn program.
#pragma once

#include <vector>

#include "verify/json.hpp"
#include "verify/sweep/sweep.hpp"
#include "verify/trace/snapshot.hpp"

namespace sfpusim::trace {

/// Its steps are stretches of the first operand, so that a change is found whatever input it is on, and is placed.
Snapshot observe_sweep(const Case& c, const std::vector<SweepRange>& ranges, const Threads& host);

/// From the JSON of `run`. Its steps are the program's ops.
Snapshot observe_program(const Json& document);

}  // namespace sfpusim::trace
