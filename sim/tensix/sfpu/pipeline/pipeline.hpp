// Issues a stream of instructions cycle by cycle: stalls, load macros and the rules on what may follow what.
#pragma once

#include <span>

#include "sim/tensix/registers/counters.hpp"
#include "sim/tensix/sfpu/instructions/machine.hpp"
#include "sim/tensix/sfpu/pipeline/timeline.hpp"
#include "sim/tensix/thread/replay.hpp"

namespace sfpusim::sfpu {

/// The parts of a Tensix thread that never see data.
struct Frontend {
  tensix::ReplayExpander replay;
  tensix::Counters counters;

  bool operator==(const Frontend&) const = default;
};

/// Runs one part of a program, with its row 0 at `dst_tile`, until the vector unit is idle again.
Timeline run_stream(Machine& machine, Frontend& frontend, const Program& program, std::span<const Step> steps,
                    int dst_tile);

}  // namespace sfpusim::sfpu
