#include "sim/tensor/tensor.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "sim/tensor/host_convert.hpp"

namespace sfpusim {
namespace {

constexpr size_t face_side = 16;

/// Enough work to repay a thread, and little enough to stay in its cache.
constexpr size_t tiles_per_piece = 64;

size_t position_in_tile(size_t row, size_t column) {
  return (row / face_side * 2 + column / face_side) * face_side * face_side + row % face_side * face_side +
         column % face_side;
}

/// A shape as a stack of matrices.
struct Matrices {
  size_t height = 1;
  size_t width = 1;
  size_t tiles_down = 1;
  size_t tiles_across = 1;

  explicit Matrices(const Shape& shape)
      : height(shape.size() < 2 ? 1 : shape[shape.size() - 2]),
        width(shape.empty() ? 1 : shape.back()),
        tiles_down(divide_up(height, tile_side)),
        tiles_across(divide_up(width, tile_side)) {}
};

/// Walks a tensor's tiles, finding the elements that are neighbours both there and in row-major order.
class TileWalk {
 public:
  TileWalk(const Shape& shape, Layout layout)
      : matrices_(shape), elements_(element_count(shape)), flat_(layout == Layout::flat) {}

  [[nodiscard]] bool has_padding(size_t tile) const {
    if (flat_) return (tile + 1) * tile_size > elements_;
    return top(tile) + tile_side > matrices_.height || left(tile) + tile_side > matrices_.width;
  }

  /// Calls `visit(row-major index, position in the tile, length)` for each such run.
  template <class Visit>
  void for_each_run(size_t tile, Visit visit) const {
    if (flat_) return visit(tile * tile_size, 0, std::min(tile_size, elements_ - tile * tile_size));
    const size_t matrix = tile / (matrices_.tiles_down * matrices_.tiles_across);
    const size_t corner = (matrix * matrices_.height + top(tile)) * matrices_.width + left(tile);
    const size_t rows = std::min(tile_side, matrices_.height - top(tile));
    const size_t columns = std::min(tile_side, matrices_.width - left(tile));
    for (size_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < columns; column += face_side) {
        visit(corner + row * matrices_.width + column, position_in_tile(row, column),
              std::min(face_side, columns - column));
      }
    }
  }

 private:
  [[nodiscard]] size_t top(size_t tile) const {
    return tile / matrices_.tiles_across % matrices_.tiles_down * tile_side;
  }
  [[nodiscard]] size_t left(size_t tile) const { return tile % matrices_.tiles_across * tile_side; }

  Matrices matrices_;
  size_t elements_;
  bool flat_;
};

template <class Work>
void for_each_tile(size_t tiles, const Threads& host, Work work) {
  parallel_blocks(tiles, tiles_per_piece, host, [&](size_t first, size_t count) {
    for (size_t tile = first; tile < first + count; ++tile) work(tile);
  });
}

/// A copy of known length is inlined, where the general one is a call.
void copy_run(const uint32_t* from, size_t length, uint32_t* to) {
  if (length == face_side) {
    std::copy_n(from, face_side, to);
  } else {
    std::copy_n(from, length, to);
  }
}

/// `read(index, length, to)` supplies row-major words, and `finish` sees each tile once it is whole.
template <class Read, class Finish>
Tensor lay_out(Tensor tensor, uint32_t pad, const Threads& host, Read read, Finish finish) {
  const size_t tiles = tile_count(tensor.shape, tensor.layout);
  const TileWalk walk(tensor.shape, tensor.layout);
  tensor.words.resize(tiles * tile_size);
  for_each_tile(tiles, host, [&](size_t tile) {
    const std::span<uint32_t> words(&tensor.words[tile * tile_size], tile_size);
    if (tensor.layout == Layout::repeated) {
      uint32_t only = pad;
      if (element_count(tensor.shape) != 0) read(0, 1, &only);
      std::ranges::fill(words, only);
    } else {
      if (walk.has_padding(tile)) std::ranges::fill(words, pad);
      walk.for_each_run(tile, [&](size_t index, size_t at, size_t length) { read(index, length, &words[at]); });
    }
    finish(words);
  });
  return tensor;
}

bool fits(double value, DType dtype) { return round_to(value, dtype) == value; }

/// An integer dtype's word, or for any float dtype the nearest fp32.
uint32_t word_for(double value, DType dtype) {
  if (is_integer(dtype)) return static_cast<uint32_t>(static_cast<int64_t>(value));
  return bits_of(static_cast<float>(value));
}

/// The array's words need no conversion, but for the rounding to a narrow float.
bool has_words_for(const Array& values, DType dtype) {
  if (is_integer(dtype)) return values.element() == element_for(dtype);
  return values.element() == Element::float32 || values.element() == Element::bfloat16;
}

/// Checked in order, so that the message names the first offender whatever the threads do.
void require_integers(const Array& values, DType dtype) {
  std::array<double, tile_size> numbers;
  for (size_t first = 0; first < values.size(); first += tile_size) {
    const std::span<double> part(numbers.data(), std::min(tile_size, values.size() - first));
    values.read(first, part);
    const auto bad = std::ranges::find_if(part, [&](double value) { return !fits(value, dtype); });
    if (bad == part.end()) continue;
    fail(ErrorKind::input, "element {} is {}, which {} cannot hold: it takes whole numbers from {} to {}",
         first + (bad - part.begin()), *bad, name(dtype), round_to(-HUGE_VAL, dtype), round_to(HUGE_VAL, dtype));
  }
}

void read_converted(const Array& values, DType dtype, size_t index, std::span<uint32_t> to) {
  std::array<double, tile_size> numbers;
  values.read(index, {numbers.data(), to.size()});
  for (size_t i = 0; i < to.size(); ++i) to[i] = word_for(numbers[i], dtype);
}

void require_words(const Tensor& tensor) {
  const size_t needed = tile_count(tensor.shape, tensor.layout) * tile_size;
  if (tensor.words.size() == needed) return;
  fail(ErrorKind::input, "a tensor of shape {} needs {} words, but has {}", to_string(tensor.shape), needed,
       tensor.words.size());
}

}  // namespace

Element element_for(DType dtype) {
  switch (dtype) {
    case DType::bfloat16: return Element::bfloat16;
    case DType::int32: return Element::int32;
    case DType::uint32: return Element::uint32;
    case DType::uint16: return Element::uint16;
    default: return Element::float32;
  }
}

size_t tile_count(const Shape& shape, Layout layout) {
  const size_t elements = element_count(shape);
  if (layout == Layout::repeated) return 1;
  if (layout == Layout::flat || elements == 0) return divide_up(elements, tile_size);
  const Matrices matrices(shape);
  const size_t tiles = elements / (matrices.height * matrices.width) * matrices.tiles_down * matrices.tiles_across;
  if (tiles > max_elements / tile_size) {
    fail(ErrorKind::input, "shape {} has {} elements once padded to 32x32 tiles, above the limit of {}",
         to_string(shape), tiles * tile_size, max_elements);
  }
  return tiles;
}

size_t word_position(const Shape& shape, Layout layout, size_t index) {
  if (layout != Layout::tiled) return layout == Layout::flat ? index : 0;
  const Matrices matrices(shape);
  const size_t column = index % matrices.width;
  const size_t row = index / matrices.width % matrices.height;
  const size_t matrix = index / matrices.width / matrices.height;
  const size_t tile = (matrix * matrices.tiles_down + row / tile_side) * matrices.tiles_across + column / tile_side;
  return tile * tile_size + position_in_tile(row % tile_side, column % tile_side);
}

Tensor upload(const Array& values, DType dtype, Layout layout, double pad, const Threads& host) {
  const bool direct = has_words_for(values, dtype);
  if (is_integer(dtype) && !direct) require_integers(values, dtype);
  if (is_integer(dtype) && !fits(pad, dtype))
    fail(ErrorKind::input, "{} cannot hold the pad value {}", name(dtype), pad);
  const uint32_t* words = values.words().data();
  const auto read = [&](size_t index, size_t length, uint32_t* to) {
    if (direct) {
      copy_run(words + index, length, to);
    } else if (values.element() == Element::float64 && !is_integer(dtype)) {
      const std::span<const double> numbers = values.doubles().subspan(index, length);
      std::ranges::transform(numbers, to, [](double value) { return word_for(value, DType::float32); });
    } else {
      read_converted(values, dtype, index, {to, length});
    }
  };
  return lay_out({values.shape(), dtype, layout}, word_for(pad, dtype), host, read,
                 [&](std::span<uint32_t> tile) { host_convert_words(dtype, tile, tile); });
}

Array download(const Tensor& tensor, const Threads& host) {
  require_words(tensor);
  Words words(element_count(tensor.shape));
  if (tensor.layout == Layout::repeated) {
    std::ranges::fill(words, tensor.words[0]);
  } else {
    const TileWalk walk(tensor.shape, tensor.layout);
    for_each_tile(tensor.words.size() / tile_size, host, [&](size_t tile) {
      walk.for_each_run(tile, [&](size_t index, size_t at, size_t length) {
        copy_run(&tensor.words[tile * tile_size + at], length, &words[index]);
      });
    });
  }
  return {tensor.shape, element_for(tensor.dtype), std::move(words)};
}

Array download(Tensor&& tensor, const Threads& host) {
  if (tensor.layout != Layout::flat) return download(tensor, host);
  require_words(tensor);
  tensor.words.resize(element_count(tensor.shape));
  return {tensor.shape, element_for(tensor.dtype), std::move(tensor.words)};
}

Tensor rearrange(const Tensor& tensor, const Shape& shape, Layout layout, const Threads& host) {
  tile_count(shape, layout);  // Refuses a size past the limit before anything is broadcast to it.
  if (tensor.layout == Layout::repeated && layout == Layout::repeated) {
    return {shape, tensor.dtype, layout, tensor.words};
  }
  Array values = download(tensor, host);
  values = values.size() == element_count(shape) ? values.reshaped(shape) : values.broadcast_to(shape);
  const uint32_t* words = values.words().data();
  return lay_out(
      {shape, tensor.dtype, layout}, 0, host,
      [&](size_t index, size_t length, uint32_t* to) { copy_run(words + index, length, to); },
      [](std::span<uint32_t> /*tile*/) {});
}

}  // namespace sfpusim
