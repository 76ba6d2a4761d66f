#include "kernels/language/builtins/matrix_product.hpp"

#include <algorithm>
#include <vector>

#include "arch/conversion.hpp"
#include "arch/costs.hpp"
#include "base/float_bits.hpp"

namespace sfpusim::language {
namespace {

size_t tiles_along(size_t extent) { return divide_up(extent, tile_side); }

/// As float32, which changes no bit. The padding is zero.
Tensor matrices(const Array& values, size_t count, size_t rows, size_t columns, const Threads& host) {
  return upload(values.reshaped({count, rows, columns}), DType::float32, Layout::tiled, 0, host);
}

Array run_on_units(MatrixProduct product, const Array& left, const Array& right, bool exact_total,
                   const Threads& host) {
  const MatmulShape& shape = product.shape;
  if (product.setup.fpu.arch == Arch::grayskull) product.setup.fpu.arch = Arch::blackhole;
  const Tensor lefts = matrices(left, shape.left_shared ? 1 : shape.batches, shape.rows, shape.depth, host);
  const Tensor rights = matrices(right, shape.right_shared ? 1 : shape.batches, shape.depth, shape.columns, host);
  const size_t rows = tiles_along(shape.rows);
  const size_t depth = tiles_along(shape.depth);
  const size_t columns = tiles_along(shape.columns);
  const auto tile_of = [](const Tensor& tensor, size_t index) {
    return MatrixCore::Tile(&tensor.words[index * tile_size], tile_size);
  };

  const Shape padded{shape.batches, shape.rows, shape.columns};
  Tensor result{padded, DType::float32, Layout::tiled, Words(product.result_tiles() * tile_size)};
  std::vector<double> totals(exact_total ? result.words.size() : 0);
  constexpr size_t tiles_at_once = 8;
  parallel_blocks(product.result_tiles(), tiles_at_once, host, [&](size_t first, size_t count) {
    MatrixCore core(product.setup);
    for (size_t tile = first; tile < first + count; ++tile) {
      const size_t row = shape.left_shared ? tile / columns % rows : tile / columns;
      const size_t matrix = shape.right_shared ? 0 : tile / columns / rows;
      const std::span<uint32_t, tile_size> packed(&result.words[tile * tile_size], tile_size);
      for (size_t k = 0; k < depth; ++k) {
        core.accumulate(tile_of(lefts, row * depth + k),
                        tile_of(rights, (matrix * depth + k) * columns + tile % columns));
        if (!exact_total) continue;
        core.pack(packed);
        for (size_t i = 0; i < tile_size; ++i) totals[tile * tile_size + i] += float_of(packed[i]);
      }
      core.pack(packed);
    }
  });
  if (!exact_total) return download(result, host).reshaped(shape.result);
  Doubles values(element_count(padded));
  for (size_t i = 0; i < values.size(); ++i) values[i] = totals[word_position(padded, Layout::tiled, i)];
  return {shape.result, std::move(values)};
}

}  // namespace

size_t MatrixProduct::result_tiles() const {
  return shape.batches * tiles_along(shape.rows) * tiles_along(shape.columns);
}

Array MatrixProduct::run(const Array& left, const Array& right, const Threads& host) const {
  return run_on_units(*this, left, right, false, host);
}

Array MatrixProduct::run_with_exact_total(const Array& left, const Array& right, const Threads& host) const {
  return run_on_units(*this, left, right, true, host);
}

/// As in ttnn, an operand's tile serves a whole block of results: 2 by 4 of them, or 2 by 2 in a 32-bit Dst.
Timing MatrixProduct::timing() const {
  const ChipCosts& costs = chip_costs(setup.fpu.arch);
  const auto results = static_cast<double>(result_tiles());
  const double products = results * static_cast<double>(tiles_along(shape.depth));
  double bytes = tile_bytes(setup.left) + tile_bytes(setup.right);
  double phase = setup.product == TileProduct::first_row ? costs.multiply_phase / 2.0 : costs.multiply_phase;
  if (setup.product == TileProduct::whole) {
    bytes = tile_bytes(setup.left) / (setup.fpu.fp32_dest ? 2.0 : 4.0) + tile_bytes(setup.right) / 2.0;
    phase *= 2;
  }
  Timing total{.unpack = products * bytes / costs.unpack_bytes_per_cycle,
               .math = products * phase * static_cast<int>(setup.fpu.fidelity) + results * costs.handover,
               .pack = results * tile_bytes(setup.output) / costs.pack_bytes_per_cycle};
  total.cycles_per_tile = std::max({total.unpack, total.math, total.pack});
  total.bound = total.cycles_per_tile == total.math ? "math" : total.unpack >= total.pack ? "unpack" : "pack";
  return total;
}

}  // namespace sfpusim::language
