// The last stage of a product over all dimensions: the host multiplies what is left in one tile.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/error.hpp"
#include "kernels/exact/exact_product.hpp"
#include "kernels/exact/parameters.hpp"
#include "kernels/exact/tile_order.hpp"
#include "kernels/language/builtins/drift.hpp"
#include "kernels/language/builtins/operands.hpp"
#include "kernels/language/builtins/steps.hpp"
#include "kernels/language/stage.hpp"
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
  DType accumulator = DType::bfloat16;
  bool nearest = false;  ///< How the host's bfloat16 type converts a float. Otherwise it truncates.
  TensorType result;
};

class HostFold final : public StagedProcedure {
 public:
  explicit HostFold(Fold fold) : fold_(std::move(fold)) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("the host multiplies {} values in order, {}", fold_.read.size(), rounding_text());
  }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    const float product = finished(partial_products(factors_of(*inputs[0], options.host)).back());
    return result_tensor(fold_.result, Words(1, bits_of(product)), options);
  }

  [[nodiscard]] std::vector<Stage> stages(std::span<const Tensor* const> inputs,
                                          const RunOptions& options) const override {
    const std::vector<float> factors = factors_of(*inputs[0], options.host);
    const std::vector<float> partial = partial_products(factors);
    std::vector<Stage> stages;
    const auto add = [&](CauseKind kind, double value, std::string reason) {
      stages.push_back({kind, Array(fold_.result.shape, Doubles(1, value)), std::move(reason)});
    };
    if (fold_.read != fold_.meant) {
      add(CauseKind::formula, exact_at(download(*inputs[0], options.host), fold_.read), misreading_reason());
    }
    if (const std::string reason = range_reason(factors, partial); !reason.empty()) {
      add(CauseKind::range, partial.back(), reason);
    } else {
      add(CauseKind::pack_rounding, partial.back(), rounding_reason(factors, partial));
    }
    if (fold_.result.dtype != fold_.accumulator) {
      add(CauseKind::pack_rounding, finished(partial.back()),
          fmt::format("The finished product is rounded to {}.", name(fold_.result.dtype)));
    }
    return stages;
  }

 private:
  [[nodiscard]] std::vector<float> factors_of(const Tensor& tile, const Threads& host) const {
    const Words words = padded_with_ones(tile, host);
    std::vector<float> factors;
    factors.reserve(fold_.read.size());
    for (const size_t at : fold_.read) factors.push_back(float_of(words[at]));
    return factors;
  }

  /// 1.0, and then the product after each factor.
  [[nodiscard]] std::vector<float> partial_products(const std::vector<float>& factors) const {
    std::vector<float> partial{1};
    for (const float factor : factors) {
      const float product = partial.back() * factor;
      // Processors differ in the sign of a NaN that they make.
      uint32_t bits = std::isnan(product) ? 0x7fc0'0000 : bits_of(product);
      if (fold_.accumulator != DType::float32) bits = fold_.nearest ? round_to_bf16(bits) : bits & bf16_mask;
      partial.push_back(float_of(bits));
    }
    return partial;
  }

  [[nodiscard]] float finished(float product) const {
    BfpWords block{bits_of(product)};
    host_convert_words(fold_.result.dtype, block, block);
    return float_of(block[0]);
  }

  [[nodiscard]] std::string rounding_text() const {
    if (fold_.accumulator == DType::float32) return "in float32";
    return fold_.nearest ? "rounding each partial product to the nearest bfloat16"
                         : "truncating each partial product to bfloat16";
  }

  [[nodiscard]] std::string misreading_reason() const {
    const auto found =
        std::ranges::count_if(fold_.read, [&](size_t at) { return std::ranges::count(fold_.meant, at); });
    return fmt::format(
        "The host indexes tile-ordered data as if it were row-major. It finds {} of the {} lanes' products, and takes "
        "{} other values in place of the rest. This is a fault of the code, not of precision.",
        found, fold_.meant.size(), fold_.read.size() - found);
  }

  [[nodiscard]] std::string rounding_reason(const std::vector<float>& factors,
                                            const std::vector<float>& partial) const {
    Drift drift;
    for (size_t i = 0; i < factors.size(); ++i) drift.add(partial[i], factors[i], partial[i + 1]);
    std::string text = fmt::format("The host multiplies the last {} values in order, {}.{}", factors.size(),
                                   rounding_text(), drift.text(1));
    if (fold_.accumulator == DType::float32) return text;
    const float wide = std::accumulate(factors.begin(), factors.end(), 1.0F, std::multiplies());
    return text + fmt::format(" Accumulated in float32, the same values would give {:.6g}.", finished(wide));
  }

  /// Empty if every partial product stays in the normal range.
  static std::string range_reason(const std::vector<float>& factors, const std::vector<float>& partial) {
    for (size_t i = 0; i < factors.size(); ++i) {
      if (factors[i] == 0 || !std::isfinite(factors[i])) break;
      if (std::isnormal(partial[i + 1])) continue;
      return fmt::format(
          "The host's partial product {} at step {} of {}, where {:.4g} is multiplied by {:.4g}. float32 has the same "
          "exponent range as bfloat16.",
          std::isinf(partial[i + 1]) ? "overflows" : "underflows", i + 1, factors.size(), partial[i], factors[i]);
    }
    return {};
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
            .accumulator = tile.dtype == DType::float32 ? DType::float32 : DType::bfloat16,
            .nearest = params.flag("nearest"),
            .result = {Shape(params.whole("rank", 0, max_rank).value_or(0), 1),
                       params.float_dtype("output_dtype", tile.dtype)}};
  const auto exact = [meant = fold.meant, shape = fold.result.shape](std::span<const Array> operands, const Threads&) {
    return Array(shape, Doubles(1, exact_at(operands[0], meant)));
  };
  const TensorType type = fold.result;
  return {type, std::make_shared<const HostFold>(std::move(fold)), meaning_of({"host_fold", exact})};
}

}  // namespace sfpusim::language
