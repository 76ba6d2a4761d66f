// Whether the card's output is a function of its inputs. Arithmetic is; a race or a fault in data movement is not.
#include <algorithm>
#include <map>

#include "verify/explain/parts.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {

Repeats compare_repeats(const Prepared& prepared, const Array& card, const Array& simulated,
                        const std::vector<bool>& differs, const Threads& host) {
  const Op& op = prepared.op;
  const auto by_place = [](const NodeInfo& node) { return node.meaning && !is_elementwise(*node.meaning); };
  const auto in_blocks = [](const Node& node) { return is_block_float(node.type.dtype); };
  if (op.random || std::ranges::any_of(op.nodes, by_place) || std::ranges::any_of(op.graph.nodes, in_blocks)) return {};
  std::vector<Array> operands;
  for (const Array& input : rounded_inputs(prepared, host)) {
    if (!broadcasts_to(input.shape(), card.shape())) return {};
    operands.push_back(input.broadcast_to(card.shape()));
  }
  Repeats repeats;
  std::map<std::vector<uint32_t>, size_t> first_with;
  std::vector<uint32_t> words(operands.size());
  for (size_t i = 0; i < differs.size(); ++i) {
    for (size_t k = 0; k < words.size(); ++k) words[k] = operands[k].words()[i];
    const size_t first = first_with.try_emplace(words, i).first->second;
    // A kernel that carries state gives unequal outputs in the simulation too.
    if (first == i || !(differs[i] || differs[first]) || !same_value(simulated[i], simulated[first])) continue;
    if (card[i] != card[first] && !same_value(card[i], card[first])) return {.unequal = std::pair(first, i)};
    ++repeats.equal;
  }
  return repeats;
}

}  // namespace sfpusim::explainer
