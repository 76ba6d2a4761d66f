#include "kernels/language/resolve/graph_meaning.hpp"

#include <algorithm>

namespace sfpusim::language {
namespace {

/// A chain of steps is cut into a sequence at this depth, since meanings are evaluated by recursion.
constexpr size_t deepest_tree = 64;

/// A value's meaning over other values.
struct Origin {
  const Meaning* meaning = nullptr;
  const std::vector<ValueId>* inputs = nullptr;
};

std::vector<Origin> origins_of(const Op& op) {
  std::vector<Origin> origins(op.graph.inputs.size());
  for (size_t i = 0; i < op.nodes.size(); ++i) {
    const std::optional<Meaning>& meaning = op.nodes[i].meaning;
    origins.push_back({meaning ? &*meaning : nullptr, &op.graph.nodes[i].inputs});
  }
  // Outer composites come later, and so replace the inner ones that end on the same value.
  for (const Composite& composite : op.composites) origins[composite.output] = {&composite.meaning, &composite.inputs};
  return origins;
}

void count_uses(const Meaning& meaning, const std::vector<ValueId>& inputs, std::vector<size_t>& uses) {
  if (meaning.kind == Meaning::Kind::argument) ++uses[inputs[meaning.argument]];
  for (const Meaning& operand : meaning.operands) count_uses(operand, inputs, uses);
}

Meaning substitute(Meaning meaning, const std::vector<ValueId>& inputs, const std::vector<Meaning>& values) {
  if (meaning.kind == Meaning::Kind::argument) return values[inputs[meaning.argument]];
  for (Meaning& operand : meaning.operands) operand = substitute(std::move(operand), inputs, values);
  return meaning;
}

size_t depth_of(const Meaning& meaning) {
  size_t depth = 0;
  for (const Meaning& operand : meaning.operands) depth = std::max(depth, depth_of(operand) + 1);
  return depth;
}

}  // namespace

std::optional<Meaning> graph_meaning(const Op& op) {
  const size_t inputs = op.graph.inputs.size();
  const std::vector<Origin> origins = origins_of(op);
  std::vector<size_t> uses(origins.size());
  uses[op.graph.output] = 1;
  for (ValueId id = origins.size(); id-- > inputs;) {
    if (uses[id] == 0) continue;
    if (origins[id].meaning == nullptr) return std::nullopt;
    count_uses(*origins[id].meaning, *origins[id].inputs, uses);
  }
  Meaning sequence{.kind = Meaning::Kind::sequence, .argument = inputs};
  std::vector<Meaning> values(origins.size());
  for (ValueId id = 0; id < origins.size(); ++id) {
    if (id < inputs) values[id] = {.kind = Meaning::Kind::argument, .argument = id};
    if (id < inputs || uses[id] == 0) continue;
    values[id] = substitute(*origins[id].meaning, *origins[id].inputs, values);
    const size_t depth = depth_of(values[id]);
    if ((uses[id] > 1 && depth > 0) || depth > deepest_tree) {
      sequence.operands.push_back(std::move(values[id]));
      values[id] = {.kind = Meaning::Kind::argument, .argument = inputs + sequence.operands.size() - 1};
    }
  }
  if (sequence.operands.empty()) return values[op.graph.output];
  sequence.operands.push_back(values[op.graph.output]);
  return sequence;
}

}  // namespace sfpusim::language
