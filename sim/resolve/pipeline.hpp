// Issues a stream of instructions cycle by cycle: stalls, load macros and the rules on what may follow what.
#pragma once

#include <span>

#include "sim/resolve/frontend.hpp"
#include "sim/resolve/machine.hpp"
#include "sim/schedule.hpp"

namespace sfpusim::resolver {

/// Runs one part of a program, with its row 0 at `dst_tile`, until the vector unit is idle again.
Timeline run_stream(Machine& machine, Frontend& frontend, const Program& program, std::span<const Step> steps,
                    int dst_tile);

}  // namespace sfpusim::resolver
