// The constants of the cycle model. They belong to a chip, never to a kernel. docs/timing.md has their sources.
#pragma once

#include <array>
#include <cstddef>

#include "arch/chip.hpp"
#include "arch/format.hpp"

namespace sfpusim {

/// A number of cycles, or a rate, and where it comes from.
struct CostFigure {
  enum class Basis : uint8_t {
    documented,  ///< In Tenstorrent's ISA documentation or its LLK library.
    fitted,      ///< Chosen to match measurements from cards.
    assumed,     ///< Taken from another chip, or inferred from what the compiler does.
  };

  int value;
  Basis basis;

  constexpr operator int() const { return value; }  // NOLINT(google-explicit-constructor)
};

constexpr CostFigure documented(int value) { return {value, CostFigure::Basis::documented}; }
constexpr CostFigure fitted(int value) { return {value, CostFigure::Basis::fitted}; }
constexpr CostFigure assumed(int value) { return {value, CostFigure::Basis::assumed}; }

struct ChipCosts {
  // For one tile.
  CostFigure unpack_bytes_per_cycle;  ///< Shared by the two unpackers.
  CostFigure pack_bytes_per_cycle;
  CostFigure move;            ///< SrcA to Dst, or Dst back to SrcA or SrcB.
  CostFigure add;             ///< Or subtract.
  CostFigure multiply_phase;  ///< For each phase of the fidelity.
  CostFigure handover;        ///< The math thread takes Dst, and gives it to the packer.
  CostFigure face_loop;  ///< The instructions that tt-metal wraps round a kernel to take it over a tile's four faces.

  // The RISC-V core.
  CostFigure queue_depth;  ///< Instructions by which it can run ahead of the SFPU.
  CostFigure push_width;   ///< Adjacent instructions that it can push in one cycle.
  CostFigure mispredict;   ///< Cycles lost to a mispredicted branch.
  CostFigure multiply;     ///< Cycles of an integer multiply.
  CostFigure divide;       ///< The fewest that a division takes.

  // Cycles from the issue of an SFPU instruction until another can read its result.
  CostFigure load_latency;
  CostFigure simple_latency;
  CostFigure mad_latency;  ///< Also of SFPSWAP, and of SFPSHFT2 across lanes.

  // The same for the flags. Only Grayskull's compiler waits for them.
  CostFigure flag_latency;           ///< After SFPSETCC, SFPENCC, SFPCOMPC or SFPPOPC.
  CostFigure computed_flag_latency;  ///< After SFPIADD, SFPEXEXP or SFPLZ.
};

inline constexpr ChipCosts grayskull_costs{
    .unpack_bytes_per_cycle = assumed(64),
    .pack_bytes_per_cycle = assumed(64),
    .move = documented(8),
    .add = documented(20),
    .multiply_phase = documented(16),
    .handover = assumed(23),
    .face_loop = assumed(14),
    .queue_depth = assumed(24),
    .push_width = assumed(1),
    .mispredict = assumed(4),
    .multiply = assumed(2),
    .divide = assumed(6),
    .load_latency = assumed(1),
    .simple_latency = assumed(3),
    .mad_latency = assumed(3),
    .flag_latency = assumed(2),
    .computed_flag_latency = assumed(4),
};

inline constexpr ChipCosts wormhole_costs{
    .unpack_bytes_per_cycle = documented(64),
    .pack_bytes_per_cycle = documented(64),
    .move = documented(8),
    .add = documented(8),
    .multiply_phase = documented(8),
    .handover = fitted(23),
    .face_loop = documented(14),
    .queue_depth = documented(24),
    .push_width = documented(1),
    .mispredict = documented(2),
    .multiply = documented(2),
    .divide = documented(6),
    .load_latency = documented(1),
    .simple_latency = documented(1),
    .mad_latency = documented(2),
    .flag_latency = documented(1),
    .computed_flag_latency = documented(1),
};

inline constexpr ChipCosts blackhole_costs{
    .unpack_bytes_per_cycle = assumed(64),
    .pack_bytes_per_cycle = assumed(64),
    .move = documented(8),
    .add = documented(8),
    .multiply_phase = documented(8),
    .handover = fitted(10),
    .face_loop = documented(11),
    .queue_depth = assumed(24),
    .push_width = documented(4),
    .mispredict = documented(4),
    .multiply = assumed(2),
    .divide = assumed(6),
    .load_latency = documented(1),
    .simple_latency = documented(1),
    .mad_latency = documented(2),
    .flag_latency = documented(1),
    .computed_flag_latency = documented(1),
};

constexpr const ChipCosts& chip_costs(Arch arch) {
  return *std::array{&grayskull_costs, &wormhole_costs, &blackhole_costs}.at(static_cast<size_t>(arch));
}

/// The size of a tile in L1. A block float has 64 bytes of exponents.
constexpr int tile_bytes(DType dtype) {
  if (is_block_float(dtype)) return 64 + (dtype == DType::bfloat8_b ? 1024 : 512);
  return is_32_bit(dtype) ? 4096 : 2048;
}

}  // namespace sfpusim
