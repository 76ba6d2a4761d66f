// Arrays as the reductions see them: whole tiles, padded with 1.0.
#pragma once

#include "sim/tensor/tensor.hpp"

namespace sfpusim {

inline const Shape one_tile{tile_side, tile_side};

/// One row of 1,024 float64 values for each tile.
Array in_tile_order(const Array& values);

/// The reverse, dropping the padding.
Array from_tile_order(std::span<const double> tiles, const Shape& shape);

}  // namespace sfpusim
