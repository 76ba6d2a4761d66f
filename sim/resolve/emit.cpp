#include "sim/resolve/emit.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace sfpusim::resolver {
namespace {

constexpr NodeId never = std::numeric_limits<NodeId>::max();

class Emitter {
 public:
  Emitter(const Pruned& pruned, const Outline& outline, Code& code)
      : nodes_(pruned.nodes),
        outline_(outline),
        code_(code),
        last_use_(nodes_.size()),
        overwritten_(nodes_.size()),
        operand_(nodes_.size()) {
    code_.slots = outline.slots;
    find_lifetimes(pruned.live);
  }

  std::vector<Operation> part(std::span<const NodeId> ids) {
    for (const NodeId id : ids) emit_node(id);
    return std::exchange(operations_, {});
  }

 private:
  void find_lifetimes(const std::vector<NodeId>& live) {
    std::vector<NodeId> next_store(outline_.slots, never);
    for (auto at = live.rbegin(); at != live.rend(); ++at) {
      const NodeId id = *at;
      const Node& node = nodes_[id];
      for (const NodeId input : node.in) {
        // Every later tile uses again what was made before the second.
        const bool reused = input < outline_.loop_start() && id >= outline_.loop_start();
        last_use_[input] = std::max(last_use_[input], reused ? never : id);
      }
      if (node.primitive == Primitive::store) next_store[node.imm] = id;
      if (node.primitive != Primitive::load) continue;
      overwritten_[id] = next_store[node.imm];
      // The caller may write Dst between passes.
      if (node.imm - code_.first_dst_slot < code_.dst_slots) {
        overwritten_[id] = std::min(overwritten_[id], *std::ranges::upper_bound(outline_.ends, id) - 1);
      }
    }
  }

  void emit_node(NodeId id) {
    const Node& node = nodes_[id];
    const auto slot = static_cast<int32_t>(node.imm);
    switch (node.primitive) {
      case Primitive::constant:
      case Primitive::unset:
        operand_[id] = ~static_cast<int32_t>(code_.constants.size() / block_lanes);
        code_.constants.insert(code_.constants.end(), block_lanes, node.imm);
        return;
      case Primitive::load:
        operand_[id] = last_use_[id] <= overwritten_[id] ? slot : allocate();
        if (operand_[id] != slot) operations_.push_back({Primitive::copy, 0, operand_[id], {slot}});
        return;
      case Primitive::store: return emit_store(id, node.in[0], slot);
      default: {
        const std::array inputs{operand_[node.in[0]], operand_[node.in[1]], operand_[node.in[2]], operand_[node.in[3]]};
        release_inputs(id);
        operand_[id] = node.primitive == Primitive::watch ? 0 : allocate();
        operations_.push_back({node.primitive, node.imm, operand_[id], inputs});
      }
    }
  }

  void emit_store(NodeId id, NodeId value, int32_t slot) {
    const bool just_made = !operations_.empty() && is_temporary(value) && operations_.back().out == operand_[value];
    if (just_made && last_use_[value] == id) {
      operations_.back().out = slot;
    } else if (operand_[value] != slot) {
      operations_.push_back({Primitive::copy, 0, slot, {operand_[value]}});
    }
    release_inputs(id);
  }

  [[nodiscard]] bool is_temporary(NodeId id) const { return operand_[id] >= static_cast<int32_t>(outline_.slots); }

  // The slot freed last is the one most likely to be in the cache.
  int32_t allocate() {
    if (free_.empty()) return static_cast<int32_t>(code_.slots++);
    const int32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void release_inputs(NodeId id) {
    for (const NodeId input : nodes_[id].in) {
      if (last_use_[input] != id || !is_temporary(input)) continue;
      free_.push_back(operand_[input]);
      last_use_[input] = 0;
    }
  }

  const std::vector<Node>& nodes_;
  const Outline& outline_;
  Code& code_;
  std::vector<NodeId> last_use_;
  std::vector<NodeId> overwritten_;  ///< For a load, the last node that can still read it from its slot.
  std::vector<int32_t> operand_;
  std::vector<int32_t> free_;
  std::vector<Operation> operations_;
};

}  // namespace

void emit(const Pruned& pruned, const Outline& outline, Code& code) {
  Emitter emitter(pruned, outline, code);
  auto first = pruned.live.begin();
  for (size_t part = 0; part < outline.ends.size(); ++part) {
    const auto last = std::lower_bound(first, pruned.live.end(), outline.ends[part]);
    std::vector<Operation> operations = emitter.part({first, last});
    first = last;
    if (part == 0) {
      code.init = std::move(operations);
    } else {
      (part <= outline.passes() ? code.first_tile : code.later_tiles).push_back(std::move(operations));
    }
  }
}

}  // namespace sfpusim::resolver
