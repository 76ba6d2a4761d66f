// The device's part of ttnn.matmul and ttnn.sum.
#include <algorithm>

#include "base/error.hpp"
#include "kernels/exact/array_functions.hpp"
#include "kernels/exact/parameters.hpp"
#include "kernels/language/builtins/operands.hpp"
#include "kernels/language/builtins/reducer.hpp"
#include "kernels/language/builtins/steps.hpp"

namespace sfpusim::language {
namespace {

/// A sum has one tensor, and the unit's other operand is ones.
class OnMatrixUnit final : public Reducer {
 public:
  OnMatrixUnit(MatrixProduct product, const Shape& first_operand)
      : product_(std::move(product)), timing_(product_.timing()) {
    const auto tiles = static_cast<double>(std::max<size_t>(tile_count(first_operand, Layout::tiled), 1));
    for (double* cycles : {&timing_.unpack, &timing_.math, &timing_.pack, &timing_.cycles_per_tile}) *cycles /= tiles;
  }

  [[nodiscard]] TensorType type() const { return {product_.shape.result, product_.setup.output}; }

  [[nodiscard]] std::string description() const override {
    const MatrixSetup& setup = product_.setup;
    return fmt::format("sums of {} terms: {} at {} into a {}-bit Dst, which is packed once, as {}",
                       product_.shape.depth, setup.product == TileProduct::first_row ? "GAPOOL" : "MVMUL",
                       name(setup.fpu.fidelity), setup.fpu.fp32_dest ? 32 : 16, name(setup.output));
  }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    const auto [left, right] = operands(inputs, options.host);
    const Array result = product_.run(left, right, options.host);
    return result_tensor(type(), Words(result.words().begin(), result.words().end()), options);
  }

  [[nodiscard]] ReducerWork work(std::span<const Tensor* const> inputs, const Threads& host) const override {
    const auto [left, right] = operands(inputs, host);
    return MatrixWork{product_, left, right};
  }

  [[nodiscard]] Fidelity fidelity() const override { return product_.setup.fpu.fidelity; }
  [[nodiscard]] Timing timing() const override { return timing_; }

  /// A sum is never split.
  [[nodiscard]] int cores_used(int available) const override {
    return static_cast<int>(std::clamp<size_t>(product_.result_tiles(), 1, available));
  }

 private:
  [[nodiscard]] std::pair<Array, Array> operands(std::span<const Tensor* const> inputs, const Threads& host) const {
    const Array first = download(*inputs[0], host);
    if (product_.setup.product == TileProduct::first_row) return {ones(product_.shape.depth), first};
    return {first, inputs.size() > 1 ? download(*inputs[1], host) : ones(product_.shape.depth)};
  }

  MatrixProduct product_;
  Timing timing_;
};

/// The user's settings win over the op's own.
MatrixSetup matrix_setup(const BuiltinCall& call, const Parameters& params, TileProduct product) {
  for (const TensorType& operand : call.operands) params.require_float(operand.dtype);
  const OpSettings& settings = call.settings;
  const auto phases = static_cast<Fidelity>(params.whole("phases", 1, 4).value_or(4));
  return {.fpu = {settings.arch, settings.fp32_dest.value_or(params.flag("wide")), settings.fidelity.value_or(phases)},
          .product = product,
          .left = call.operands.front().dtype,
          .right = call.operands.back().dtype,
          .output = params.float_dtype("output_dtype", call.operands[0].dtype)};
}

}  // namespace

BuiltinNode make_multiply_matrices(const BuiltinCall& call) {
  const Parameters params("multiply_matrices", call.params, {"wide", "phases", "output_dtype"});
  const Shape& left = call.operands[0].shape;
  const auto procedure = std::make_shared<const OnMatrixUnit>(
      MatrixProduct{matrix_setup(call, params, TileProduct::whole), matmul_shape(left, call.operands[1].shape)}, left);
  Meaning meaning = meaning_of(matmul_function({}));
  meaning.operands.push_back({.kind = Meaning::Kind::argument, .argument = 1});
  return {procedure->type(), procedure, meaning};
}

BuiltinNode make_add_along(const BuiltinCall& call) {
  const Parameters params("add_along", call.params, {"dim", "keepdim", "wide", "phases", "output_dtype"});
  const Shape& shape = call.operands[0].shape;
  const std::optional<size_t> dim = params.dimension(shape);
  const bool rows = dim && *dim + 1 >= shape.size();
  const MatrixSetup setup = matrix_setup(call, params, rows ? TileProduct::first_column : TileProduct::first_row);
  const auto procedure = std::make_shared<const OnMatrixUnit>(
      MatrixProduct{setup, sum_as_matmul(reduction_of(shape, dim, params.flag("keepdim")), rows)}, shape);
  std::map<std::string, double> exact{{"keepdim", params.flag("keepdim") ? 1 : 0}};
  if (dim) exact["dim"] = static_cast<double>(*dim);
  return {procedure->type(), procedure, meaning_of(sum_function(exact))};
}

}  // namespace sfpusim::language
