#include "inspect/inspect.hpp"

#include "base/error.hpp"
#include "verify/explain/exact.hpp"
#include "verify/explain/parts.hpp"

namespace sfpusim {
namespace {

size_t index_of(const Shape& where, const Shape& shape) {
  const size_t count = element_count(shape);
  if (where.size() == 1) {
    if (where[0] < count) return where[0];
    fail(ErrorKind::usage, "there is no element {}: the result has {} (shape {})", where[0], count, to_string(shape));
  }
  bool inside = where.size() == shape.size();
  size_t index = 0;
  for (size_t d = 0; d < shape.size() && inside; ++d) {
    inside = where[d] < shape[d];
    index = index * shape[d] + where[d];
  }
  if (!inside) fail(ErrorKind::usage, "there is no element {} in shape {}", to_string(where), to_string(shape));
  return index;
}

Shape position_of(size_t index, const Shape& shape) {
  Shape position(shape.size());
  for (size_t d = shape.size(); d-- > 0; index /= shape[d]) position[d] = index % shape[d];
  return position;
}

/// The first non-finite mismatch, or else the largest error in ULP.
size_t worst_element(const Prepared& prepared, const Result& result) {
  if (!prepared.golden || !result.verdict.metrics) return 0;
  const Array output = explainer::output_values(result);
  for (size_t i = 0; i < output.size() && result.verdict.metrics->nonfinite_mismatches > 0; ++i) {
    if (nonfinite_mismatch((*prepared.golden)[i], output[i], result.output_dtype)) return i;
  }
  return result.verdict.metrics->max_ulp_index;
}

class Inspector {
 public:
  Inspector(const Prepared& prepared, const RunOptions& options, size_t index)
      : op_(prepared.op), options_(options), index_(index), names_(signature_of(prepared.resolved).operands) {
    for (const Node& node : op_.graph.nodes) names_.push_back(node.site);
  }

  /// A reduction's operands have no one element that answers to the result's, so the same number is taken.
  [[nodiscard]] std::optional<size_t> index_in(const Shape& shape) const {
    const Shape& output = type_of(op_.graph, op_.graph.output).shape;
    if (explainer::broadcasts_to(shape, output)) return broadcast_index(index_, shape, output);
    return index_ < element_count(shape) ? std::optional(index_) : std::nullopt;
  }

  [[nodiscard]] DeviceElement element(ValueId value, const Tensor& tensor, size_t index) const {
    const uint32_t word = tensor.words[word_position(tensor.shape, tensor.layout, index)];
    return {names_[value], tensor.dtype, word, value_of(word, tensor.dtype)};
  }

  [[nodiscard]] InspectedStep step(size_t number, std::span<const Tensor* const> inputs, const Tensor& result,
                                   size_t index) const {
    const Node& node = op_.graph.nodes[number];
    const NodeInfo& info = op_.nodes[number];
    InspectedStep step{.site = node.site,
                       .call = info.call,
                       .index = index,
                       .result = element(op_.graph.inputs.size() + number, result, index)};
    if (const auto* executable = std::get_if<Executable>(&node.action)) {
      const LaunchInputs spread(inputs, node.type.shape, options_);
      step.observations =
          executable->observe(spread.tensors(), node.type.shape, options_.layout, options_.cores, index);
    } else {
      step.description = std::get<std::shared_ptr<const Procedure>>(node.action)->description();
    }
    std::vector<Array> arguments;
    const bool whole = info.role == NodeInfo::Role::procedure;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (whole) {
        arguments.push_back(download(*inputs[i], options_.host));
        continue;
      }
      step.operands.push_back(
          element(node.inputs[i], *inputs[i], broadcast_index(index, inputs[i]->shape, node.type.shape)));
      arguments.emplace_back(Shape{}, Doubles(1, step.operands.back().value));
    }
    if (info.meaning && (whole || is_elementwise(*info.meaning))) {
      step.exact = evaluate(*info.meaning, arguments, options_.host)[whole ? index : 0];
    }
    return step;
  }

 private:
  const Op& op_;
  const RunOptions& options_;
  size_t index_;
  std::vector<std::string> names_;  ///< Of every value.
};

void locate_on_device(Inspection& inspection, const Prepared& prepared, const Shape& shape) {
  const Layout layout = prepared.resolved.settings.raw ? Layout::flat : Layout::tiled;
  const size_t at = word_position(shape, layout, inspection.index);
  inspection.position = position_of(inspection.index, shape);
  inspection.tile = at / tile_size;
  inspection.face = at % tile_size / (tile_size / 4);
  inspection.core = core_of_tile(inspection.tile, tile_count(shape, layout), prepared.resolved.cores);
}

}  // namespace

Inspection inspect(const Prepared& prepared, const Shape& where, const Threads& host) {
  const Graph& graph = prepared.op.graph;
  const Shape& shape = type_of(graph, graph.output).shape;
  if (element_count(shape) == 0) fail(ErrorKind::usage, "the result has no elements (shape {})", to_string(shape));
  const size_t asked = where.empty() ? 0 : index_of(where, shape);
  Inspection inspection{.result = run(prepared, host)};
  inspection.index = where.empty() ? worst_element(prepared, inspection.result) : asked;
  locate_on_device(inspection, prepared, shape);
  if (prepared.golden) inspection.golden = (*prepared.golden)[inspection.index];

  const RunOptions options = run_options(prepared, host);
  const Inspector inspector(prepared, options, inspection.index);
  std::vector<Tensor> inputs = upload_inputs(prepared, options);
  for (ValueId i = 0; i < inputs.size(); ++i) {
    if (const std::optional<size_t> index = inspector.index_in(inputs[i].shape)) {
      inspection.inputs.push_back({inspector.element(i, inputs[i], *index), prepared.inputs[i][*index]});
    }
  }
  const NodeObserver observer = [&](size_t node, std::span<const Tensor* const> operands, const Tensor& result) {
    if (const std::optional<size_t> index = inspector.index_in(result.shape)) {
      inspection.steps.push_back(inspector.step(node, operands, result, *index));
    }
  };
  inspection.output =
      inspector.element(graph.output, run_graph(graph, std::move(inputs), options, observer), inspection.index);
  return inspection;
}

Inspection inspect(const Case& c, const Shape& where, const Threads& host) {
  return inspect(prepare(c, host), where, host);
}

}  // namespace sfpusim
