// The device's part of ttnn.prod, and the exact functions that it stands for.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "kernels/exact/array_functions.hpp"
#include "kernels/exact/exact_product.hpp"
#include "kernels/exact/parameters.hpp"
#include "kernels/exact/tile_order.hpp"
#include "kernels/language/builtins/operands.hpp"
#include "kernels/language/builtins/reducer.hpp"
#include "kernels/language/builtins/steps.hpp"
#include "sim/tensix/pack/convert.hpp"

namespace sfpusim::language {
namespace {

Chain chain_from(const BuiltinCall& call, const Parameters& params) {
  const DType input = call.operands[0].dtype;
  params.require_float(input);
  const auto phases = static_cast<Fidelity>(params.whole("fidelity", 1, 4).value_or(4));
  return {.fpu = {call.settings.arch, params.flag("fp32_dest"), call.settings.fidelity.value_or(phases)},
          .input = input,
          .carry = params.float_dtype("carry", input),
          .output = params.float_dtype("output_dtype", input),
          .in_dest = params.flag("in_dest")};
}

std::string chain_text(const Chain& chain) {
  return fmt::format("ELWMUL at {} into a {}-bit Dst, each partial product {} as {}", name(chain.fpu.fidelity),
                     chain.fpu.fp32_dest ? 32 : 16, chain.in_dest ? "moved to SrcA" : "packed and unpacked",
                     name(chain.carry));
}

/// The permutation that brings a dimension to the front, the chain along it, and the permutation back.
class MultiplyAlong final : public Reducer {
 public:
  MultiplyAlong(const Chain& chain, const Shape& shape, size_t dim, bool keepdim)
      : chain_(chain), shape_(shape), dim_(dim), reduction_(reduction_of(shape, dim, keepdim)) {
    const Shape rest = reduction_of(shape, dim, false).result;
    row_ = std::max<size_t>(rest.empty() ? 1 : rest.back(), 1);
    // Only a shared exponent makes a product depend on its neighbours, so other dtypes need no padding in each row.
    const bool blocks = is_block_float(chain.input) || is_block_float(chain.carry) || is_block_float(chain.output);
    stride_ = blocks ? whole_blocks(row_) : row_;
    width_ = whole_blocks(element_count(rest) / row_ * stride_);
    chains_ = tile_count(rest, Layout::tiled);
    timing_ = chain_timing(chain);
    const size_t tiles = std::max<size_t>(tile_count(shape, Layout::tiled), 1);
    const double growth = static_cast<double>(chains_ * reduction_.length) / static_cast<double>(tiles);
    for (double* cycles : {&timing_.unpack, &timing_.math, &timing_.pack, &timing_.cycles_per_tile}) *cycles *= growth;
  }

  [[nodiscard]] TensorType type() const { return {reduction_.result, chain_.output}; }

  [[nodiscard]] std::string description() const override {
    return fmt::format("a chain of {} along dimension {}: {}", reduction_.length, dim_, chain_text(chain_));
  }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    const Words factors = permuted(*inputs[0], options.host);
    const Words products = run_chain(chain_, {factors, width_}, options.host);
    Words words(element_count(reduction_.result));
    for (size_t i = 0; i < words.size(); ++i) words[i] = products[column(i)];
    return result_tensor(type(), std::move(words), options);
  }

  [[nodiscard]] ReducerWork work(std::span<const Tensor* const> inputs, const Threads& host) const override {
    ProductWork work{.chain = chain_, .factors = permuted(*inputs[0], host), .width = width_};
    for (size_t i = 0; i < element_count(reduction_.result); ++i) work.columns.push_back(column(i));
    if (repacks()) work.stray.kind = StrayFactors::Kind::repacked;
    return work;
  }

  [[nodiscard]] Timing timing() const override { return timing_; }

  /// A chain is never split.
  [[nodiscard]] int cores_used(int available) const override {
    return static_cast<int>(std::clamp<size_t>(chains_, 1, available));
  }

 private:
  static size_t whole_blocks(size_t count) { return (count + bfp_block_size - 1) / bfp_block_size * bfp_block_size; }

  [[nodiscard]] size_t column(size_t result) const {
    return stride_ == row_ ? result : result / row_ * stride_ + result % row_;
  }

  /// Moving the last dimension gives each value new neighbours, and so another shared exponent.
  [[nodiscard]] bool repacks() const { return is_block_float(chain_.input) && dim_ + 1 == shape_.size(); }

  [[nodiscard]] Words permuted(const Tensor& tensor, const Threads& host) const {
    const Array values = download(tensor, host);
    const std::span<const uint32_t> words = values.words();
    const auto& [outer, length, inner, result] = reduction_;
    Words factors(length * width_, bits_of(1.0F));
    for (size_t o = 0, at = 0; o < outer; ++o) {
      for (size_t step = 0; step < length; ++step) {
        for (size_t i = 0; i < inner; ++i) factors[step * width_ + column(o * inner + i)] = words[at++];
      }
    }
    if (repacks()) pack_words(packing_for(chain_.fpu.arch, tensor.dtype, false, true), factors, factors);
    return factors;
  }

  Chain chain_;
  Shape shape_;
  size_t dim_;
  Reduction reduction_;
  size_t row_ = 1;  ///< The last extent of the result, and how far apart its rows lie in a row of Factors.
  size_t stride_ = 1;
  size_t width_ = 0;
  size_t chains_ = 0;  ///< Tiles of the permuted result.
  Timing timing_;
};

/// The element-wise product of all the tiles, on one core.
class MultiplyTiles final : public Reducer {
 public:
  MultiplyTiles(const Chain& chain, bool fill) : chain_(chain), fill_(fill), timing_(chain_timing(chain)) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("a chain through all tiles{}: {}", fill_ ? ", padding set to 1" : "", chain_text(chain_));
  }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    Words filled;
    const Factors factors = tiles_of(*inputs[0], filled, options.host);
    return {one_tile, chain_.output, Layout::tiled, run_chain(chain_, factors, options.host)};
  }

  [[nodiscard]] ReducerWork work(std::span<const Tensor* const> inputs, const Threads& host) const override {
    Words filled;
    const std::span<const uint32_t> words = tiles_of(*inputs[0], filled, host).words;
    ProductWork work{.chain = chain_, .factors = Words(words.begin(), words.end()), .width = tile_size, .joined = true};
    for (size_t i = 0; i < tile_size; ++i) work.columns.push_back(word_position(one_tile, Layout::tiled, i));
    const Words ones = padded_with_ones(*inputs[0], host);
    if (const auto stray = std::ranges::mismatch(words, ones).in1; stray != words.end()) {
      work.stray = {StrayFactors::Kind::padding, ones.size() - element_count(inputs[0]->shape), float_of(*stray)};
    }
    return work;
  }

  [[nodiscard]] Timing timing() const override { return timing_; }
  [[nodiscard]] int cores_used(int /*available*/) const override { return 1; }

 private:
  Factors tiles_of(const Tensor& tensor, Words& filled, const Threads& host) const {
    const bool whole_tiles = tensor.words.size() == element_count(tensor.shape);
    if (tensor.layout == Layout::tiled && (!fill_ || whole_tiles)) return {tensor.words, tile_size};
    filled = padded_with_ones(tensor, host);
    return {filled, tile_size};
  }

  Chain chain_;
  bool fill_;
  Timing timing_;
};

Array exact_tile_product(std::span<const Array> operands, const Threads& host) {
  const Array tiles = in_tile_order(operands[0]);
  return from_tile_order(exact_product(tiles, reduction_of(tiles.shape(), 0, false), host).doubles(), one_tile);
}

}  // namespace

BuiltinNode make_multiply_along(const BuiltinCall& call) {
  const Parameters params("multiply_along", call.params,
                          {"dim", "keepdim", "in_dest", "fp32_dest", "fidelity", "carry", "output_dtype"});
  const Shape& shape = call.operands[0].shape;
  const size_t dim = params.dimension(shape).value_or(0);
  const bool keepdim = params.flag("keepdim");
  Chain chain = chain_from(call, params);
  chain.from_one = !chain.in_dest;
  const auto procedure = std::make_shared<const MultiplyAlong>(chain, shape, dim, keepdim);
  return {procedure->type(), procedure,
          meaning_of(product_function({{"dim", static_cast<double>(dim)}, {"keepdim", keepdim ? 1.0 : 0.0}}))};
}

BuiltinNode make_multiply_tiles(const BuiltinCall& call) {
  const Parameters params("multiply_tiles", call.params,
                          {"fill", "in_dest", "fp32_dest", "fidelity", "carry", "output_dtype"});
  const Chain chain = chain_from(call, params);
  return {{one_tile, chain.output},
          std::make_shared<const MultiplyTiles>(chain, params.flag("fill")),
          meaning_of({"multiply_tiles", exact_tile_product})};
}

}  // namespace sfpusim::language
