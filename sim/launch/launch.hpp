// One device op, described: unpack, FPU steps and Programs over numbered Dst tiles, pack. sim/launch/executable.hpp
// runs it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "arch/chip.hpp"
#include "arch/format.hpp"
#include "sim/program.hpp"

namespace sfpusim {

/// Where an operand of the FPU comes from.
struct FpuOperand {
  enum class Kind : uint8_t { input, dst };

  Kind kind = Kind::input;
  int index = 0;  ///< Which input of the launch, or which Dst tile (moved back to SrcA or SrcB).
};

struct LaunchStep {
  enum class Kind : uint8_t {
    copy,          ///< Input `a` by ttnn's route for its dtype: `mova2d`, `elwadd` or `to_dest`.
    copy_via_src,  ///< The same, but never `to_dest`, so fp32 is narrowed.
    add,           ///< The FPU, with `a` in SrcA and `b` in SrcB.
    sub,
    mul,
    sfpu,  ///< `program`, with its row 0 at tile `dst`.
  };

  Kind kind = Kind::copy;
  int dst = 0;
  FpuOperand a;
  FpuOperand b;
  std::shared_ptr<const Program> program;
};

/// Gives a core its arguments (Step::argument) from its number and the index of its first tile.
using CoreArguments = std::function<std::vector<uint32_t>(uint32_t core, uint32_t first_tile)>;

struct Launch {
  Arch arch = Arch::wormhole;
  std::vector<DType> inputs;  ///< An input that no step reads only gives the launch its shape.
  DType output = DType::bfloat16;
  bool fp32_dest = false;
  Fidelity fidelity = Fidelity::hifi4;
  bool keep_denormals = false;  ///< `mova2d` copies -0 and denormals instead of flushing them.
  bool precise_pack = false;    ///< Block floats are packed through the Dst format, not through bfp8_b.
  bool raw = false;             ///< A copy and the pack move words unchanged.
  std::vector<LaunchStep> steps;
  int packed_tile = 0;
  CoreArguments core_arguments;
  /// Programs that ran on each core before this launch, on a tile of zeros. It inherits their registers and constants.
  std::vector<std::shared_ptr<const Program>> after;
};

}  // namespace sfpusim
