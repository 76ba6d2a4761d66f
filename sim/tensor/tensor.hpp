// Tensors on the device, and the host's conversions to and from them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arch/format.hpp"
#include "base/threads.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

inline constexpr size_t tile_side = 32;
inline constexpr size_t tile_size = tile_side * tile_side;

enum class Layout : uint8_t {
  tiled,  ///< ttnn's: each matrix padded to 32x32 tiles, each tile four faces. Rank 1 is one row, rank 0 one element.
  flat,   ///< Row-major order, cut every 1,024 elements, with the last tile padded.
  repeated,  ///< One tile, all of it one value, that stands for every tile: a broadcast scalar.
};

struct Tensor {
  Shape shape;
  DType dtype = DType::bfloat16;
  Layout layout = Layout::tiled;
  Words words;  ///< Whole tiles, padding included, each in the order of its Dst rows. See arch/format.hpp.
};

constexpr size_t divide_up(size_t size, size_t step) { return (size + step - 1) / step; }

/// Refuses a shape whose padded size is past `max_elements`.
size_t tile_count(const Shape& shape, Layout layout);

/// Where row-major element `index` lies in Tensor::words.
size_t word_position(const Shape& shape, Layout layout, size_t index);

/// ttnn.from_torch: doubles become fp32 first. An integer dtype refuses a value that is not a whole number in range.
Tensor upload(const Array& values, DType dtype, Layout layout = Layout::tiled, double pad = 0,
              const Threads& host = {});

/// What a dtype's elements are once downloaded.
Element element_for(DType dtype);

/// ttnn.to_torch. Padding is dropped, and no bit changes: block floats come back as float32.
Array download(const Tensor& tensor, const Threads& host = {});
/// A flat tensor's words then become the array's.
Array download(Tensor&& tensor, const Threads& host = {});

/// The same words under another shape or layout, broadcast as needed, with zero padding.
Tensor rearrange(const Tensor& tensor, const Shape& shape, Layout layout, const Threads& host = {});

}  // namespace sfpusim
