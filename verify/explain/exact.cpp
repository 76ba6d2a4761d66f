#include "verify/explain/exact.hpp"

#include <algorithm>
#include <numeric>

namespace sfpusim::explainer {
namespace {

/// Few enough elements for every step's values to stay in the cache.
constexpr size_t chunk_size = 512;

ExactStep step_of(const Composite& c) {
  return {c.site, c.op, c.inputs, c.output, &c.meaning, c.first_node, c.end_node};
}

ExactStep whole_op(const Op& op, const Meaning* golden) {
  ExactStep step{op.name, op.name, {}, op.graph.output, golden, 0, op.nodes.size()};
  step.inputs.resize(op.graph.inputs.size());
  std::iota(step.inputs.begin(), step.inputs.end(), 0);
  return step;
}

}  // namespace

ExactStep step_of_node(const Op& op, size_t node) {
  const NodeInfo& info = op.nodes[node];
  return {op.graph.nodes[node].site,
          info.op,
          op.graph.nodes[node].inputs,
          op.graph.inputs.size() + node,
          info.meaning ? &*info.meaning : nullptr,
          node,
          node + 1};
}

OpParts outline(const Op& op, const Meaning* golden) {
  OpParts result;
  for (size_t node = 0; node < op.nodes.size(); ++node) result.units.push_back(step_of_node(op, node));
  for (const Composite& composite : op.composites) {
    // One that only hands an operand on has no step to explain.
    if (composite.output < op.graph.inputs.size() + composite.first_node) continue;
    const auto inside = [&](const ExactStep& step) {
      return step.first_node >= composite.first_node && step.end_node <= composite.end_node;
    };
    const auto opaque = [&](const ExactStep& step) { return inside(step) && step.meaning == nullptr; };
    if (!composite.whole && std::ranges::none_of(result.units, opaque)) {
      result.composites.push_back(step_of(composite));
      continue;
    }
    std::erase_if(result.composites, inside);
    std::erase_if(result.units, inside);
    const auto place = std::ranges::lower_bound(result.units, composite.first_node, {}, &ExactStep::first_node);
    result.units.insert(place, step_of(composite));
  }
  if (std::ranges::all_of(result.units, [](const ExactStep& unit) { return unit.meaning != nullptr; })) return result;
  return {.units = {whole_op(op, golden)}};
}

ExactGraph::ExactGraph(const Op& op, const OpParts& outline)
    : graph_(&op.graph), definitions_(op.graph.inputs.size() + op.nodes.size()), fixed_(definitions_.size()) {
  for (size_t node = 0; node < op.nodes.size(); ++node) {
    definitions_[op.graph.inputs.size() + node].push_back(step_of_node(op, node));
  }
  for (const ExactStep& unit : outline.units) definitions_[unit.output] = {unit};
  for (const ExactStep& composite : outline.composites) definitions_[composite.output].push_back(composite);
}

Evaluation::Evaluation(const ExactGraph& graph, ValueId target) : shape_(graph.shape(target)) {
  // A step's inputs are numbered below its result, so one pass down finds all that is needed.
  std::vector<bool> needed(target + 1, false);
  std::vector<size_t> slot(target + 1, 0);
  needed[target] = true;
  for (ValueId value = target + 1; value-- > 0;) {
    if (!needed[value]) continue;
    if (const Values* fixed = graph.fixed(value)) {
      slot[value] = leaves_.size();
      leaves_.push_back(*fixed);
    } else {
      for (const ValueId input : graph.definition(value).inputs) needed[input] = true;
    }
  }
  for (ValueId value = 0; value <= target; ++value) {
    if (!needed[value] || graph.fixed(value) != nullptr) continue;
    const ExactStep& step = graph.definition(value);
    Instruction instruction{step.meaning, {}, &step};
    for (const ValueId input : step.inputs) instruction.slots.push_back(slot[input]);
    slot[value] = slots();
    instructions_.push_back(std::move(instruction));
  }
  settle_shapes();
}

Evaluation::Evaluation(const Meaning& meaning, std::vector<Values> operands, Shape shape)
    : shape_(std::move(shape)), leaves_(std::move(operands)) {
  std::vector<size_t> slots(leaves_.size());
  std::iota(slots.begin(), slots.end(), 0);
  instructions_.push_back({&meaning, std::move(slots), nullptr});
  settle_shapes();
}

void Evaluation::settle_shapes() {
  elementwise_ = std::ranges::all_of(instructions_, [](const Instruction& i) { return is_elementwise(*i.meaning); }) &&
                 std::ranges::all_of(leaves_, [&](const Values& leaf) { return broadcasts_to(leaf.shape(), shape_); });
  if (!elementwise_) return;
  for (Values& leaf : leaves_) leaf = leaf.broadcast_to(shape_);
}

void Evaluation::fill_slots(std::span<const size_t> indices, double* scratch, size_t stride) const {
  double* next = scratch;
  for (const Values& leaf : leaves_) {
    leaf.gather(indices, next);
    next += stride;
  }
  std::vector<const double*> arguments;
  for (const Instruction& instruction : instructions_) {
    arguments.clear();
    for (const size_t slot : instruction.slots) arguments.push_back(scratch + slot * stride);
    evaluate_block(*instruction.meaning, arguments.data(), next, indices.size());
    next += stride;
  }
}

void Evaluation::at(std::span<const size_t> indices, double* out) const {
  const size_t stride = std::min(chunk_size, indices.size());
  Doubles scratch(slots() * stride);
  for (size_t first = 0; first < indices.size(); first += stride) {
    const size_t count = std::min(stride, indices.size() - first);
    fill_slots(indices.subspan(first, count), scratch.data(), stride);
    std::copy_n(&scratch[(slots() - 1) * stride], count, out + first);
  }
}

std::vector<StepValues> Evaluation::trace(size_t index) const {
  std::vector<double> scratch(slots());
  fill_slots({&index, 1}, scratch.data(), 1);
  std::vector<StepValues> steps;
  for (const Instruction& instruction : instructions_) {
    StepValues values{instruction.step, {}, scratch[leaves_.size() + steps.size()]};
    for (const size_t slot : instruction.slots) values.operands.push_back(scratch[slot]);
    steps.push_back(std::move(values));
  }
  return steps;
}

Values Evaluation::all(const Threads& host) const {
  if (elementwise_) {
    Doubles values(element_count(shape_));
    parallel_blocks(values.size(), piece_size, host, [&](size_t first, size_t count) {
      std::vector<size_t> indices(count);
      std::iota(indices.begin(), indices.end(), first);
      at(indices, &values[first]);
    });
    return Values(Array(shape_, std::move(values)));
  }
  std::vector<Array> arrays;
  arrays.reserve(slots());
  for (const Values& leaf : leaves_) arrays.push_back(leaf.array(host));
  for (const Instruction& instruction : instructions_) {
    std::vector<Array> arguments;
    arguments.reserve(instruction.slots.size());
    for (const size_t slot : instruction.slots) arguments.push_back(arrays[slot]);
    arrays.push_back(evaluate(*instruction.meaning, arguments, host));
  }
  const Array& last = arrays.back();
  return Values(last.size() == element_count(shape_) ? last.reshaped(shape_) : last.broadcast_to(shape_));
}

}  // namespace sfpusim::explainer
