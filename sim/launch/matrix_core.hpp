// Products and sums of tiles, as instruction words on the unpackers, matrix unit and packers of one core.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "arch/fpu.hpp"
#include "sim/tensor/tensor.hpp"

namespace sfpusim {

/// What one pair of tiles adds to Dst, and in which order: that of tt-metal's library.
enum class TileProduct : uint8_t {
  whole,         ///< For each phase of the fidelity, k = 0 to 15 and then 16 to 31.
  first_column,  ///< The same for the left half alone, whose first column holds the sums of rows.
  first_row,     ///< GAPOOL, for the sums of columns: every phase of k = 0 to 15, and then of 16 to 31.
};

struct MatrixSetup {
  FpuSetup fpu;  ///< The chip is Wormhole or Blackhole.
  TileProduct product = TileProduct::whole;
  DType left = DType::bfloat16;   ///< Goes to SrcB.
  DType right = DType::bfloat16;  ///< Goes to SrcA.
  DType output = DType::bfloat16;
};

class MatrixCore {
 public:
  using Tile = std::span<const uint32_t, tile_size>;

  explicit MatrixCore(const MatrixSetup& setup);
  MatrixCore(const MatrixCore&) = delete;
  MatrixCore& operator=(const MatrixCore&) = delete;
  ~MatrixCore();

  /// Dst += left @ right. Tiles are words, as in Tensor::words.
  void accumulate(Tile left, Tile right);

  /// Packs Dst, and clears it.
  void pack(std::span<uint32_t, tile_size> result);

 private:
  class Units;
  std::unique_ptr<Units> units_;
};

}  // namespace sfpusim
