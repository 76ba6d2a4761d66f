#include "kernels/exact/tile_order.hpp"

namespace sfpusim {

Array in_tile_order(const Array& values) {
  const size_t tiles = tile_count(values.shape(), Layout::tiled);
  Doubles ordered(tiles * tile_size, 1.0);
  for (size_t i = 0; i < values.size(); ++i) ordered[word_position(values.shape(), Layout::tiled, i)] = values[i];
  return {{tiles, tile_size}, std::move(ordered)};
}

Array from_tile_order(std::span<const double> tiles, const Shape& shape) {
  Doubles values(element_count(shape));
  for (size_t i = 0; i < values.size(); ++i) values[i] = tiles[word_position(shape, Layout::tiled, i)];
  return {shape, std::move(values)};
}

}  // namespace sfpusim
