// A Launch, checked and turned into what is done to each tile.
#pragma once

#include <vector>

#include "arch/conversion.hpp"
#include "arch/fpu.hpp"
#include "sim/launch/executable.hpp"
#include "sim/launch/schedule.hpp"
#include "sim/tensix/registers/dst_layout.hpp"

namespace sfpusim {

/// A Dst tile lies either in the engine or outside it, and moves only when the other side needs it.
struct TileAction {
  enum class Kind : uint8_t { copy, fpu, to_engine, from_engine };

  Kind kind = Kind::copy;
  int tile = 0;
  FpuOperand a;
  FpuOperand b;
  Unpacking unpacking;    ///< Of a copy.
  FpuOp op = FpuOp::add;  ///< Of the FPU.
};

struct LaunchPlan {
  Launch launch;
  Workload workload;
  Schedule schedule;
  /// Stage n comes before pass n of the SFPU, and the last one before the pack.
  std::vector<std::vector<TileAction>> stages;
  std::vector<bool> reads_input;
  FpuSetup fpu;
  Packing packing;
  bool packs = true;  ///< False if the result is Dst as it stands.
  DType result_dtype = DType::bfloat16;
  /// Every core gives the same result for a tile, whatever it ran before.
  bool stateless = true;
};

LaunchPlan plan_launch(Launch launch, const Experiment& experiment);

/// How an operand of the FPU reaches SrcA or SrcB.
Unpacking operand_unpacking(const Launch& launch, FpuOperand source);

}  // namespace sfpusim
