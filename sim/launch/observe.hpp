// One element's way through a launch.
#pragma once

#include "sim/launch/worker.hpp"

namespace sfpusim {

/// Runs the tiles of `share` on one core, watching word `position` of the last.
std::vector<Observation> observe_core(const LaunchPlan& plan, std::span<const Tensor* const> inputs,
                                      const CoreShare& share, size_t position);

}  // namespace sfpusim
