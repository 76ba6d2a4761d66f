#include "kernels/language/builtins/matrix_product.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

/// With `exact_total`, Dst is packed after each tile of the depth, and those parts are added in doubles.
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

template <class Change>
Array with_each_word(const Array& values, Change change) {
  Words words(values.size());
  std::ranges::transform(values.words(), words.begin(), change);
  return {values.shape(), Element::float32, std::move(words)};
}

/// The part of each value that these bits of an 11-bit significand make up.
Array piece_of(const Array& values, uint32_t bits) {
  return with_each_word(values, [bits](uint32_t word) {
    if (!std::isfinite(float_of(word))) return (bits & 0x400) != 0 ? word : 0;
    const uint32_t power = word & ~fraction_mask;
    const float kept = float_of(power | (word & fraction_mask & bits << 13));
    return bits_of((bits & 0x400) != 0 ? kept : kept - float_of(power));
  });
}

/// The exact sum of what the phases multiply.
Array sum_of_phases(const MatrixProduct& product, const Array& left, const Array& right, const Threads& host) {
  const auto phases = std::span(multiply_phases).first(static_cast<size_t>(product.setup.fpu.fidelity));
  const size_t in_rectangle = phases.size() == 3 ? 2 : phases.size();
  uint32_t a_bits = 0;
  uint32_t b_bits = 0;
  for (const MultiplyPhase& phase : phases.first(in_rectangle)) {
    a_bits |= phase.a_bits;
    b_bits |= phase.b_bits;
  }
  Array most = exact_matmul(piece_of(left, b_bits), piece_of(right, a_bits), product.shape, host);
  if (in_rectangle == phases.size()) return most;
  const Array rest =
      exact_matmul(piece_of(left, phases[2].b_bits), piece_of(right, phases[2].a_bits), product.shape, host);
  Doubles total(most.size());
  for (size_t i = 0; i < total.size(); ++i) total[i] = most[i] + (std::isfinite(rest[i]) ? rest[i] : 0);
  return {most.shape(), std::move(total)};
}

std::string fidelity_reason(const MatrixSetup& setup) {
  const int in_a = setup.fpu.fidelity == Fidelity::lofi ? 5 : 10;
  const int in_b = setup.fpu.fidelity >= Fidelity::hifi3 ? 11 : 7;
  const std::string bits =
      setup.product == TileProduct::whole
          ? fmt::format("{} bits of the first operand and {} of the second", in_b, in_a)
          : fmt::format("{} bits of each value", setup.product == TileProduct::first_row ? in_a : in_b);
  const bool corner = setup.fpu.fidelity == Fidelity::hifi3 && setup.product == TileProduct::whole;
  return fmt::format("At {} the matrix unit multiplies with {}{}. What it drops always makes a product smaller.",
                     name(setup.fpu.fidelity), bits, corner ? ", but not their low bits with each other" : "");
}

std::string accumulation_reason(const MatrixProduct& product) {
  const FpuSetup& fpu = product.setup.fpu;
  const size_t roundings = divide_up(product.shape.depth, 16) * static_cast<size_t>(fpu.fidelity);
  return fmt::format(
      "Each sum of {} terms is kept in a {}-bit Dst, and rounded to {} significant bits by each of {} instructions. A "
      "term below half of the last place is lost, so a long sum of one sign stalls.",
      product.shape.depth, fpu.fp32_dest ? 32 : 16, fpu.fp32_dest ? 24 : 8, roundings);
}

}  // namespace

size_t MatrixProduct::result_tiles() const {
  return shape.batches * tiles_along(shape.rows) * tiles_along(shape.columns);
}

Array MatrixProduct::run(const Array& left, const Array& right, const Threads& host) const {
  return run_on_units(*this, left, right, false, host);
}

std::vector<Stage> MatrixProduct::stages(const Array& left, const Array& right, const Threads& host) const {
  const uint32_t kept = setup.fpu.fp32_dest ? tf32_mask : bf16_mask;
  const auto narrowed = [kept](uint32_t word) { return word & kept; };
  const Array in_b = with_each_word(left, narrowed);
  const Array in_a = with_each_word(right, narrowed);
  std::vector<Stage> found;
  if (setup.left == DType::float32 || setup.right == DType::float32) {
    found.push_back({CauseKind::unpack_narrowing, exact_matmul(in_b, in_a, shape, host),
                     fmt::format("The unpacker cuts float32 to {} significant bits for the matrix unit.",
                                 setup.fpu.fp32_dest ? 11 : 8)});
  }
  found.push_back({CauseKind::fidelity, sum_of_phases(*this, in_b, in_a, host), fidelity_reason(setup)});

  MatrixProduct trial = *this;
  trial.setup.fpu = {Arch::blackhole, true, setup.fpu.fidelity};
  trial.setup.output = DType::float32;
  found.push_back({CauseKind::fpu_rounding, run_on_units(trial, in_b, in_a, true, host),
                   "The matrix unit adds products in groups of eight, and rounds each to ten bits below the largest of "
                   "its group, whatever the width of Dst."});
  trial.setup.fpu.fp32_dest = setup.fpu.fp32_dest;
  found.push_back({CauseKind::accumulation, trial.run(in_b, in_a, host), accumulation_reason(*this)});
  if (setup.fpu.arch == Arch::wormhole && setup.fpu.fp32_dest) {
    trial.setup.fpu.arch = Arch::wormhole;
    found.push_back({CauseKind::erratum, trial.run(in_b, in_a, host),
                     "Wormhole makes a sum 2^27 times too large when it cancels to exactly minus one in the last place "
                     "of a 32-bit Dst."});
  }
  const bool block = is_block_float(setup.output);
  found.push_back({block ? CauseKind::shared_exponent : CauseKind::pack_rounding, run(left, right, host),
                   fmt::format("The packer rounds the result to {}{}.", name(setup.output),
                               block ? ", in which sixteen neighbours share an exponent" : "")});
  return found;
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
