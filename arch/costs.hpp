// The constants of the cycle model. They belong to a chip, never to a kernel. docs/timing.md has their sources.
#pragma once

#include <array>
#include <cstddef>

#include "arch/chip.hpp"
#include "arch/format.hpp"

namespace sfpusim {

/// Cycles are for one tile.
struct ChipCosts {
  int unpack_bytes_per_cycle;  ///< Shared by the two unpackers.
  int pack_bytes_per_cycle;
  int move;            ///< SrcA to Dst, or Dst back to SrcA or SrcB.
  int add;             ///< Or subtract.
  int multiply_phase;  ///< For each phase of the fidelity.
  int handover;        ///< The math thread takes Dst, and gives it to the packer.
  int face_loop;       ///< The instructions that tt-metal wraps round a kernel to take it over a tile's four faces.
  int queue_depth;     ///< Instructions by which the RISC-V core can run ahead of the SFPU.
  int push_width;      ///< Adjacent instructions that it can push in one cycle.
};

constexpr ChipCosts chip_costs(Arch arch) {
  constexpr std::array<ChipCosts, all_archs.size()> costs{{
      {64, 64, 8, 20, 16, 23, 14, 24, 1},
      {64, 64, 8, 8, 8, 23, 14, 24, 1},
      {64, 64, 8, 8, 8, 10, 11, 24, 4},
  }};
  return costs.at(static_cast<size_t>(arch));
}

/// The size of a tile in L1. A block float has 64 bytes of exponents.
constexpr int tile_bytes(DType dtype) {
  if (is_block_float(dtype)) return 64 + (dtype == DType::bfloat8_b ? 1024 : 512);
  return is_32_bit(dtype) ? 4096 : 2048;
}

}  // namespace sfpusim
