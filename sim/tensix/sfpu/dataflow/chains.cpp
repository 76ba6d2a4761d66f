#include "sim/tensix/sfpu/dataflow/chains.hpp"

#include <algorithm>
#include <numeric>

namespace sfpusim::sfpu {
namespace {

constexpr size_t shortest_merge = 4;

/// Pruning can leave two nodes of a row with the same inputs, and they would break up their batch's runs.
void unite_twins(Pruned& pruned) {
  std::vector<NodeId> kept(pruned.nodes.size());
  std::iota(kept.begin(), kept.end(), 0);
  std::unordered_map<std::array<uint32_t, 6>, NodeId, WordsHash> known;
  for (const NodeId id : pruned.live) {
    Node& node = pruned.nodes[id];
    for (NodeId& input : node.in) input = kept[input];
    const std::array key{static_cast<uint32_t>(node.op), node.imm, node.in[0], node.in[1], node.in[2], node.in[3]};
    kept[id] = known.try_emplace(key, id).first->second;
  }
  std::erase_if(pruned.live, [&](NodeId id) { return kept[id] != id; });
}

}  // namespace

std::vector<Merge> shorten_chains(Pruned& pruned) {
  unite_twins(pruned);
  std::vector<Node>& nodes = pruned.nodes;
  std::vector<uint32_t> readers(nodes.size());
  for (const NodeId id : pruned.live) {
    for (const NodeId input : nodes[id].in) ++readers[input];
  }
  const auto is_link = [&](NodeId id, VectorOp op) { return nodes[id].op == op && readers[id] == 1; };

  std::vector<Merge> merges;
  std::vector<bool> gone(nodes.size());
  for (const NodeId id : pruned.live) {
    Node& node = nodes[id];
    const NodeId input = node.in[0];
    if (node.op == VectorOp::prng_step && is_link(input, VectorOp::prng_step)) {
      node = {.op = node.op, .imm = nodes[input].imm + 1, .in = nodes[input].in};
      gone[input] = true;
    }
    if (node.op != VectorOp::store) continue;

    Merge merge{input, input};
    std::vector<NodeId> links;
    while (is_link(merge.first, VectorOp::select)) {
      links.push_back(merge.first);
      const auto [test, yes, no, unused] = nodes[merge.first].in;
      // Of the two, the earlier row's comes first in the graph.
      const bool inverted = is_link(yes, VectorOp::select) && (yes < no || !is_link(no, VectorOp::select));
      merge.writes.push_back({test, inverted ? no : yes, inverted});
      merge.first = inverted ? yes : no;
    }
    if (links.size() < shortest_merge) continue;
    for (const NodeId link : links) gone[link] = true;
    std::ranges::reverse(merge.writes);
    merges.push_back(std::move(merge));
  }
  std::erase_if(pruned.live, [&](NodeId id) { return gone[id]; });
  return merges;
}

}  // namespace sfpusim::sfpu
