// From a launch and the issue timelines of its programs to cycles.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/launch/launch.hpp"
#include "sim/launch/schedule.hpp"
#include "sim/launch/timing.hpp"

namespace sfpusim {

/// A Timeline once the RISC-V core has to feed it.
struct FedTimeline {
  std::vector<uint32_t> starved;  ///< For each issue, the cycles for which the queue before it was empty.
  uint32_t cycles = 0;            ///< Issue slots, stalls and those waits.
};

FedTimeline feed(const Timeline& timeline, Arch arch);

/// What the face loop adds to a tile's stream. A compiled kernel has the loop in it, and assembly usually does not.
int missing_face_loop(const Timeline& tile, Arch arch);

/// The math thread's cycles for a copy or an FPU step.
int fpu_step_cycles(const Launch& launch, const LaunchStep& step);

/// `timelines` has one entry for each SFPU step.
Timing launch_timing(const Launch& launch, std::span<const PassTimeline> timelines);

}  // namespace sfpusim
