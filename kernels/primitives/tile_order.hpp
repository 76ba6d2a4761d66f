// Tensors and arrays as the reductions see them: whole tiles, padded with 1.0.
#pragma once

#include "sim/graph.hpp"

namespace sfpusim {

inline const Shape one_tile{tile_side, tile_side};

/// One row of 1,024 float64 values for each tile.
Array in_tile_order(const Array& values);

/// The reverse, dropping the padding.
Array from_tile_order(std::span<const double> tiles, const Shape& shape);

/// The tensor's words in ttnn's layout, with 1.0 wherever it has no element.
Words padded_with_ones(const Tensor& tensor, const Host& host);

/// A procedure's result, from row-major words that are already values of the dtype.
Tensor result_tensor(const TensorType& type, Words words, const RunOptions& options);

}  // namespace sfpusim
