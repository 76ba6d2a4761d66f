// A kernel as the math thread issues it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arch/chip.hpp"

namespace sfpusim {

struct SourcePos {
  uint32_t file = 0;  ///< Index into Program::files.
  uint32_t line = 0;  ///< 0 if unknown.
};

struct Step {
  enum class Kind : uint8_t {
    instruction,  ///< `word` is a Tensix instruction, not rotated.
    seed,         ///< The RISC-V core writes `word` to the PRNG's seed register.
  };

  Kind kind = Kind::instruction;
  /// If not negative, each core supplies this one of its arguments: as the seed, or as an SFPLOADI's 16 bits.
  int8_t argument = -1;
  uint32_t word = 0;
  uint32_t gap = 0;  ///< Cycles that the RISC-V core spends on other things since it pushed the step before.
  SourcePos source;
};

/// Straight-line code, with REPLAY not yet expanded. It addresses its tile from Dst row 0.
struct Program {
  Arch arch = Arch::wormhole;
  std::vector<std::string> files;
  std::vector<Step> init;  ///< Once on each core.
  std::vector<Step> tile;  ///< Once for each tile.
};

}  // namespace sfpusim
