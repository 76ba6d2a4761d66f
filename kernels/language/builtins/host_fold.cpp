// The last stage of a product over all dimensions: the host multiplies what is left in one tile.
#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "kernels/exact/exact_product.hpp"
#include "kernels/exact/parameters.hpp"
#include "kernels/exact/tile_order.hpp"
#include "kernels/language/builtins/operands.hpp"
#include "kernels/language/builtins/reducer.hpp"
#include "kernels/language/builtins/steps.hpp"
#include "sim/tensor/host_convert.hpp"

namespace sfpusim::language {
namespace {

/// Places in a tile, in the order in which they are multiplied.
using Positions = std::vector<size_t>;

/// The last vector that an SFPU of this many lanes stored, or with no lanes the whole tile.
Positions results_of(size_t lanes) {
  const size_t span = lanes == 0 ? tile_size : 64;
  const size_t step = lanes == 32 ? 2 : 1;
  Positions positions;
  for (size_t at = tile_size - span + step - 1; at < tile_size; at += step) positions.push_back(at);
  return positions;
}

/// The host of 2024 took the tiles for a row-major matrix of this width, and read its last two rows of 32, or the odd
/// columns of its last four rows of 16. What lies before the last tile is a stale buffer, and is left out here.
Positions read_as_row_major(size_t lanes, size_t width) {
  const size_t rows = lanes == 32 ? 4 : 2;
  const size_t columns = lanes == 32 ? 16 : 32;
  const size_t step = lanes == 32 ? 2 : 1;
  Positions positions;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = step - 1; column < columns; column += step) {
      const size_t from_end = (rows - 1 - row) * width + (columns - column);
      if (from_end <= tile_size) positions.push_back(tile_size - from_end);
    }
  }
  return positions;
}

double exact_at(const Array& tile, const Positions& positions) {
  const Array ordered = in_tile_order(tile);
  std::vector<double> factors;
  factors.reserve(positions.size());
  for (const size_t at : positions) factors.push_back(ordered[at]);
  return exact_product(factors);
}

struct Fold {
  Positions meant;
  Positions read;
  HostChain chain;
  TensorType result;
};

class HostFold final : public Reducer {
 public:
  explicit HostFold(Fold fold) : fold_(std::move(fold)) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("the host multiplies {} values in order, {}", fold_.read.size(), rounding_text(fold_.chain));
  }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    BfpWords block{run_on_host(fold_.chain, factors_of(*inputs[0], options.host))};
    host_convert_words(fold_.result.dtype, block, block);
    return result_tensor(fold_.result, Words(1, block[0]), options);
  }

  [[nodiscard]] ReducerWork work(std::span<const Tensor* const> inputs, const Threads& host) const override {
    ProductWork work{.chain = fold_.chain, .factors = factors_of(*inputs[0], host), .columns = {0}};
    const auto missed = [&](size_t at) { return std::ranges::count(fold_.read, at) == 0; };
    if (fold_.read != fold_.meant) {
      work.stray = {StrayFactors::Kind::misplaced, static_cast<size_t>(std::ranges::count_if(fold_.meant, missed))};
      work.stray.meant = fold_.meant.size();
    }
    return work;
  }

 private:
  [[nodiscard]] Words factors_of(const Tensor& tile, const Threads& host) const {
    const Words words = padded_with_ones(tile, host);
    Words factors(fold_.read.size());
    std::ranges::transform(fold_.read, factors.begin(), [&](size_t at) { return words[at]; });
    return factors;
  }

  Fold fold_;
};

}  // namespace

BuiltinNode make_host_fold(const BuiltinCall& call) {
  const Parameters params("host_fold", call.params, {"nearest", "lanes", "width", "rank", "output_dtype"});
  const TensorType& tile = call.operands[0];
  params.require_float(tile.dtype);
  if (tile.shape != one_tile) {
    fail(ErrorKind::usage, "'host_fold' takes one tile, of shape 32,32, not {}", to_string(tile.shape));
  }
  const int lanes = params.whole("lanes", 32, 64).value_or(0);
  if (lanes % 32 != 0) fail(ErrorKind::usage, "an SFPU has 32 or 64 lanes, not {}", lanes);
  const std::optional<int> width = params.whole("width", 32, std::numeric_limits<int>::max());
  Fold fold{.meant = results_of(lanes),
            .read = lanes != 0 && width ? read_as_row_major(lanes, *width) : results_of(lanes),
            .chain = {tile.dtype == DType::float32 ? DType::float32 : DType::bfloat16, params.flag("nearest")},
            .result = {Shape(params.whole("rank", 0, max_rank).value_or(0), 1),
                       params.float_dtype("output_dtype", tile.dtype)}};
  const auto exact = [meant = fold.meant, shape = fold.result.shape](std::span<const Array> operands, const Threads&) {
    return Array(shape, Doubles(1, exact_at(operands[0], meant)));
  };
  const TensorType type = fold.result;
  return {type, std::make_shared<const HostFold>(std::move(fold)), meaning_of({"host_fold", exact})};
}

}  // namespace sfpusim::language
