#include "kernels/language/resolve/host_steps.hpp"

#include <cmath>

#include "base/error.hpp"

namespace sfpusim::language {
namespace {

/// tt-metal's own bfloat16 type truncated until about this date.
constexpr Release scalars_round{202601};

class Scalar final : public Procedure {
 public:
  Scalar(uint32_t word, DType dtype) : word_(word), dtype_(dtype) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("the scalar {}", number_text(value_of(word_, dtype_)));
  }
  [[nodiscard]] Tensor run(std::span<const Tensor* const> /*inputs*/, const RunOptions& /*options*/) const override {
    return {{}, dtype_, Layout::repeated, Words(tile_size, word_)};
  }
  [[nodiscard]] bool pointwise() const override { return true; }

 private:
  uint32_t word_;
  DType dtype_;
};

class StandIn final : public Procedure {
 public:
  StandIn(Meaning meaning, TensorType type) : meaning_(std::move(meaning)), type_(std::move(type)) {}

  [[nodiscard]] std::string description() const override { return "a correctly rounded stand-in"; }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    std::vector<Array> arguments;
    for (const Tensor* input : inputs) arguments.push_back(download(*input, options.host));
    Array exact = evaluate(meaning_, arguments, options.host);
    exact = exact.size() == element_count(type_.shape) ? exact.reshaped(type_.shape) : exact.broadcast_to(type_.shape);
    // Going through fp32 would round twice. A block float's rounding depends on its block, so the upload does it.
    const DType precision = is_block_float(type_.dtype) ? DType::float32 : type_.dtype;
    Doubles rounded(exact.size());
    exact.read(0, rounded);
    for (double& value : rounded) value = is_integer(precision) && std::isnan(value) ? 0 : round_to(value, precision);
    return upload({type_.shape, std::move(rounded)}, type_.dtype, options.layout, 0, options.host);
  }

  [[nodiscard]] bool pointwise() const override { return is_elementwise(meaning_); }

 private:
  Meaning meaning_;
  TensorType type_;
};

}  // namespace

std::shared_ptr<const Procedure> make_scalar(double value, DType dtype, Release release) {
  uint32_t word = 0;
  if (is_integer(dtype)) {
    if (round_to(value, dtype) != value) fail(ErrorKind::usage, "the scalar {} does not fit in {}", value, name(dtype));
    word = static_cast<uint32_t>(static_cast<int64_t>(value));
  } else {
    word = std::isnan(value) ? 0x7fc0'0000 : bits_of(static_cast<float>(round_to(value, DType::float32)));
    if (dtype == DType::bfloat16) word = release < scalars_round ? word & bf16_mask : round_to_bf16(word);
  }
  return std::make_shared<Scalar>(word, dtype);
}

std::shared_ptr<const Procedure> make_stand_in(Meaning meaning, TensorType type) {
  return std::make_shared<StandIn>(std::move(meaning), std::move(type));
}

}  // namespace sfpusim::language
