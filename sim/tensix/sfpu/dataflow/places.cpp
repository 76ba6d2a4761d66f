#include "sim/tensix/sfpu/dataflow/places.hpp"

#include <algorithm>
#include <map>

namespace sfpusim::sfpu {
namespace {

/// Otherwise a place is a part of the launch and a vector within the tile: part * vectors_per_tile + vector.
constexpr int uniform = -1;  // The same in every lane of every core.
constexpr int mixed = -2;

int joined(int a, int b) {
  if (a == uniform || a == b) return b;
  return b == uniform ? a : mixed;
}

struct Places {
  const LoopLayout& layout;
  const Code& code;
  uint32_t vectors_per_tile;

  [[nodiscard]] uint32_t part_of(NodeId id) const {
    return static_cast<uint32_t>(std::ranges::upper_bound(layout.ends, id) - layout.ends.begin());
  }
  [[nodiscard]] uint32_t tile_of(const Node& access) const {
    return (access.imm - code.first_dst_slot) / vectors_per_tile;
  }

  /// Where a load or a store is.
  [[nodiscard]] int accessed(const Node& access, NodeId id) const {
    const uint32_t vector = access.imm - code.first_dst_slot;
    if (vector >= code.dst_slots || part_of(id) == 0) return mixed;
    return static_cast<int>(part_of(id) * vectors_per_tile + vector % vectors_per_tile);
  }

  [[nodiscard]] std::vector<int> of_values(const Pruned& pruned) const {
    std::vector<int> places(pruned.nodes.size(), uniform);
    for (const NodeId id : pruned.live) {
      const Node& node = pruned.nodes[id];
      // A shuffle needs no case of its own: its pattern comes from the lane number, which is mixed.
      if (node.op == VectorOp::load) places[id] = accessed(node, id);
      for (const NodeId input : std::span(node.in).first(3)) places[id] = joined(places[id], places[input]);
    }
    return places;
  }
};

}  // namespace

bool is_pointwise(const Pruned& pruned, const LoopLayout& layout, const Code& code, uint32_t vectors_per_tile) {
  const Places places{layout, code, vectors_per_tile};
  const std::vector<int> sources = places.of_values(pruned);

  // Two nodes have the same form if they are the same expression of the tiles at their own place.
  std::unordered_map<std::array<uint32_t, 5>, uint32_t, WordsHash> known_forms;
  std::vector<uint32_t> forms(pruned.nodes.size());
  std::map<std::pair<size_t, uint32_t>, std::vector<uint32_t>> stored_forms;  // By pass and tile.
  for (const NodeId id : pruned.live) {
    const Node& node = pruned.nodes[id];
    if (node.op == VectorOp::store) {
      const int place = places.accessed(node, id);
      if (place == mixed || joined(place, sources[id]) == mixed) return false;
      stored_forms[{(places.part_of(id) - 1) % layout.passes(), places.tile_of(node)}].push_back(forms[node.in[0]]);
    } else if (sources[id] != mixed) {
      const std::array key{static_cast<uint32_t>(node.op), node.op == VectorOp::load ? places.tile_of(node) : node.imm,
                           forms[node.in[0]], forms[node.in[1]], forms[node.in[2]]};
      forms[id] = known_forms.try_emplace(key, static_cast<uint32_t>(known_forms.size())).first->second;
    }
  }
  // A tile that is written at all must be written alike at every place, both in the first tile and in later ones.
  return std::ranges::all_of(stored_forms, [&](const auto& entry) {
    return std::ranges::count(entry.second, entry.second.front()) == 2 * vectors_per_tile;
  });
}

void place_notes(const Pruned& pruned, const LoopLayout& layout, Code& code, uint32_t vectors_per_tile) {
  const std::vector<int> sources = Places{layout, code, vectors_per_tile}.of_values(pruned);
  for (const NodeId id : pruned.live) {
    const Node& node = pruned.nodes[id];
    if (node.op != VectorOp::watch || sources[node.in[0]] < 0) continue;
    code.notes[node.imm].depends_on = sources[node.in[0]] % static_cast<int>(vectors_per_tile);
  }
}

}  // namespace sfpusim::sfpu
