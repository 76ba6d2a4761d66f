#include "sim/launch/graph.hpp"

#include <algorithm>

namespace sfpusim {
namespace {

const Procedure* procedure_of(const Node& node) {
  const auto* procedure = std::get_if<std::shared_ptr<const Procedure>>(&node.action);
  return procedure == nullptr ? nullptr : procedure->get();
}

}  // namespace

const TensorType& type_of(const Graph& graph, ValueId value) {
  return value < graph.inputs.size() ? graph.inputs[value] : graph.nodes.at(value - graph.inputs.size()).type;
}

std::vector<size_t> last_uses(const Graph& graph) {
  std::vector<size_t> last(graph.inputs.size() + graph.nodes.size(), 0);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    last[graph.inputs.size() + i] = i;
    for (const ValueId input : graph.nodes[i].inputs) last[input] = i;
  }
  last.at(graph.output) = graph.nodes.size();
  return last;
}

bool pointwise(const Graph& graph) {
  const Shape& shape = type_of(graph, graph.output).shape;
  const auto plain = [&](const TensorType& type) {
    return (type.shape.empty() || type.shape == shape) && !is_block_float(type.dtype);
  };
  return std::all_of(graph.inputs.begin(), graph.inputs.end(), plain) &&
         std::all_of(graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
           const Procedure* procedure = procedure_of(node);
           return plain(node.type) &&
                  (procedure != nullptr ? procedure->pointwise() : std::get<Executable>(node.action).pointwise());
         });
}

Timing timing(const Node& node) {
  const Procedure* procedure = procedure_of(node);
  return procedure != nullptr ? procedure->timing() : std::get<Executable>(node.action).timing();
}

LaunchInputs::LaunchInputs(std::span<const Tensor* const> inputs, const Shape& shape, const RunOptions& options) {
  broadcast_.reserve(inputs.size());  // `tensors_` points into it.
  for (const Tensor* input : inputs) {
    if (input->layout == Layout::repeated || (input->shape == shape && input->layout == options.layout)) {
      tensors_.push_back(input);
      continue;
    }
    if (input->shape.empty()) {
      broadcast_.push_back({{}, input->dtype, Layout::repeated, Words(tile_size, input->words[0])});
    } else {
      broadcast_.push_back(rearrange(*input, shape, options.layout, options.host));
    }
    tensors_.push_back(&broadcast_.back());
  }
}

Tensor run_node(const Node& node, std::span<const Tensor* const> inputs, const RunOptions& options) {
  if (const Procedure* procedure = procedure_of(node)) return procedure->run(inputs, options);
  const LaunchInputs broadcast(inputs, node.type.shape, options);
  return std::get<Executable>(node.action)
      .run(broadcast.tensors(), node.type.shape, options.layout, options.cores, options.host);
}

Tensor run_graph(const Graph& graph, std::vector<Tensor> inputs, const RunOptions& options,
                 const NodeObserver& observer) {
  const std::vector<size_t> last = last_uses(graph);
  std::vector<Tensor> values = std::move(inputs);
  values.resize(last.size());
  std::vector<const Tensor*> operands;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    check_cancelled(options.host);
    const Node& node = graph.nodes[i];
    const ValueId result = graph.inputs.size() + i;
    operands.clear();
    for (const ValueId input : node.inputs) operands.push_back(&values[input]);
    values[result] = run_node(node, operands, options);
    if (observer) observer(i, operands, values[result]);
    for (const ValueId input : node.inputs) {
      if (last[input] == i) values[input] = {};
    }
    if (last[result] == i) values[result] = {};
  }
  return std::move(values[graph.output]);
}

}  // namespace sfpusim
