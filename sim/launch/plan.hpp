// A Launch, checked and turned into what is done to each tile.
#pragma once

#include <vector>

#include "arch/conversion.hpp"
#include "arch/fpu.hpp"
#include "sim/executable.hpp"
#include "sim/schedule.hpp"

namespace sfpusim {

/// A Dst tile lies either in the engine or outside it, and moves only when the other side needs it.
struct TileAction {
  enum class Kind : uint8_t { copy, fpu, to_engine, from_engine };

  Kind kind = Kind::copy;
  int tile = 0;
  Source a;
  Source b;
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
Unpacking operand_unpacking(const Launch& launch, Source source);

/// A 16-bit Dst is kept as bf16 words, though it holds their fields as sign, fraction, exponent. A uint16 is held as it
/// is, so a kernel that reads it as a float, or the reverse, sees the fields exchanged.
constexpr uint32_t uint16_to_dst(uint32_t value) {
  return (value & 0x8000) << 16 | (value & 0xff) << 23 | (value & 0x7f00) << 8;
}
constexpr uint32_t dst_to_uint16(uint32_t word) {
  return (word >> 16 & 0x8000) | (word >> 23 & 0xff) | (word >> 8 & 0x7f00);
}

}  // namespace sfpusim
