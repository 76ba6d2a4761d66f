// What the RISC-V writer kernels of the random ops do to each tile on its way out of L1.
#include "base/error.hpp"
#include "kernels/exact/parameters.hpp"
#include "kernels/language/builtins/steps.hpp"

namespace sfpusim::language {
namespace {

/// `rule(first, last)` gives a word of the result from those of the first and the last operand.
template <class Rule>
class Writer final : public Procedure {
 public:
  Writer(std::string description, TensorType type, Rule rule)
      : description_(std::move(description)), type_(std::move(type)), rule_(rule) {}

  [[nodiscard]] std::string description() const override { return description_; }
  [[nodiscard]] bool pointwise() const override { return true; }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    const LaunchInputs broadcast(inputs, type_.shape, options);
    const Tensor& first = *broadcast.tensors().front();
    const Tensor& last = *broadcast.tensors().back();
    const auto mask = [](const Tensor& tensor) { return tensor.layout == Layout::repeated ? 0 : ~size_t{0}; };
    const size_t first_mask = mask(first);
    const size_t last_mask = mask(last);
    Words words(tile_count(type_.shape, options.layout) * tile_size);
    for (size_t i = 0; i < words.size(); ++i) words[i] = rule_(first.words[i & first_mask], last.words[i & last_mask]);
    return {type_.shape, type_.dtype, options.layout, std::move(words)};
  }

 private:
  std::string description_;
  TensorType type_;
  Rule rule_;
};

template <class Rule>
BuiltinNode writer(std::string description, const TensorType& type, Meaning meaning, Rule rule) {
  return {type, std::make_shared<const Writer<Rule>>(std::move(description), type, rule), std::move(meaning)};
}

Meaning operand(size_t index) { return {.kind = Meaning::Kind::argument, .argument = index}; }

}  // namespace

BuiltinNode make_drop_low_bits(const BuiltinCall& call) {
  Parameters("drop_low_bits", call.params, {}).require_float(call.operands[0].dtype);
  return writer("the writer kernel makes bfloat16 by dropping the low 16 bits",
                {call.operands[0].shape, DType::bfloat16}, operand(0),
                [](uint32_t word, uint32_t /*same*/) { return word & bf16_mask; });
}

BuiltinNode make_draw_below(const BuiltinCall& call) {
  const Parameters params("draw_below", call.params, {"p", "or_equal", "output_dtype"});
  for (const TensorType& type : call.operands) params.require_float(type.dtype);
  const DType chances = call.operands[1].dtype;
  const bool or_equal = params.flag("or_equal");
  std::optional<double> fixed = params.number("p");
  if (fixed && !(*fixed >= 0 && *fixed <= 1)) fail(ErrorKind::usage, "the probability {} is not from 0 to 1", *fixed);
  if (fixed) fixed = round_to(*fixed, chances == DType::float32 ? chances : DType::bfloat16);
  const TensorType type{broadcast_shapes(call.operands[0].shape, call.operands[1].shape),
                        params.float_dtype("output_dtype", chances)};
  const Meaning meaning{.kind = Meaning::Kind::function,
                        .function = find_function(or_equal ? "le" : "lt"),
                        .operands = {operand(0), fixed ? Meaning{.constant = *fixed} : operand(1)}};
  const auto rule = [=](uint32_t draw, uint32_t chance) {
    const double limit = fixed.value_or(float_of(chance));
    return (or_equal ? float_of(draw) <= limit : float_of(draw) < limit) ? bits_of(1.0F) : 0;
  };
  return writer(fmt::format("the writer kernel gives 1 where the draw is {} the probability, and 0 elsewhere",
                            or_equal ? "not above" : "below"),
                type, meaning, rule);
}

}  // namespace sfpusim::language
