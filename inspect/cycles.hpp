// Where an op's cycles go: by launch, by stage and by instruction.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sim/launch/schedule.hpp"
#include "verify/run.hpp"

namespace sfpusim {

/// One issue slot of a tile.
struct ListedIssue {
  uint32_t cycle = 0;  ///< From the start of its kernel.
  uint32_t word = 0;
  SourcePos source;
  uint32_t stall = 0;  ///< Cycles that it waited in the SFPU.
  Issue::Stall reason = Issue::Stall::none;
  uint32_t starved = 0;  ///< Cycles before that in which the RISC-V core had nothing ready.
  bool replayed = false;
  bool recorded_only = false;
  bool hazard = false;  ///< Its line reads a result that is not ready.
};

struct KernelCycles {
  std::shared_ptr<const Program> program;
  std::vector<ListedIssue> listing;
};

/// The parts of Timing::math.
struct MathCycles {
  double fpu = 0;   ///< Copies included.
  double init = 0;  ///< Of chained kernels, which set themselves up again for each tile.
  double issue = 0;
  double stalls = 0;
  double starved = 0;
  double overhead = 0;  ///< Handing Dst over, and the face loop of kernels that lack one.
};

struct LaunchCycles {
  std::string site;
  Timing timing;
  MathCycles math;  ///< Zero for a chain of launches, such as a reduction.
  std::vector<KernelCycles> kernels;
};

struct Cycles {
  Case resolved;
  std::string name;
  std::vector<Provenance> provenance;
  Cost cost;
  std::vector<LaunchCycles> launches;
  std::vector<Diagnostic> diagnostics;
};

Cycles count_cycles(const Case& c, const Threads& host = {});

}  // namespace sfpusim
