#include "sim/tensix/sfpu/dataflow/emit.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace sfpusim::sfpu {
namespace {

constexpr NodeId never = std::numeric_limits<NodeId>::max();

class Emitter {
 public:
  Emitter(const Pruned& pruned, const LoopLayout& layout, Code& code)
      : nodes_(pruned.nodes),
        layout_(layout),
        code_(code),
        last_use_(nodes_.size()),
        overwritten_(nodes_.size()),
        operand_(nodes_.size()) {
    code_.slots = layout.slots;
    find_lifetimes(pruned.live);
  }

  std::vector<Operation> part(std::span<const NodeId> ids) {
    for (const NodeId id : ids) emit_node(id);
    return std::exchange(operations_, {});
  }

 private:
  void find_lifetimes(const std::vector<NodeId>& live) {
    std::vector<NodeId> next_store(layout_.slots, never);
    for (auto at = live.rbegin(); at != live.rend(); ++at) {
      const NodeId id = *at;
      const Node& node = nodes_[id];
      for (const NodeId input : node.in) {
        // Every later tile uses again what was made before the second.
        const bool reused = input < layout_.loop_start() && id >= layout_.loop_start();
        last_use_[input] = std::max(last_use_[input], reused ? never : id);
      }
      if (node.op == VectorOp::store) next_store[node.imm] = id;
      if (node.op != VectorOp::load) continue;
      overwritten_[id] = next_store[node.imm];
      // The caller may write Dst between passes.
      if (node.imm - code_.first_dst_slot < code_.dst_slots) {
        overwritten_[id] = std::min(overwritten_[id], *std::ranges::upper_bound(layout_.ends, id) - 1);
      }
    }
  }

  void emit_node(NodeId id) {
    const Node& node = nodes_[id];
    const auto slot = static_cast<int32_t>(node.imm);
    switch (node.op) {
      case VectorOp::constant:
      case VectorOp::unset:
        operand_[id] = ~static_cast<int32_t>(code_.constants.size() / group_lanes);
        code_.constants.insert(code_.constants.end(), group_lanes, node.imm);
        return;
      case VectorOp::load:
        operand_[id] = last_use_[id] <= overwritten_[id] ? slot : allocate();
        if (operand_[id] != slot) operations_.push_back({VectorOp::copy, 0, operand_[id], {slot}});
        return;
      case VectorOp::store: return emit_store(id, node.in[0], slot);
      default: {
        const std::array inputs{operand_[node.in[0]], operand_[node.in[1]], operand_[node.in[2]], operand_[node.in[3]]};
        release_inputs(id);
        operand_[id] = node.op == VectorOp::watch ? 0 : allocate();
        operations_.push_back({node.op, node.imm, operand_[id], inputs});
      }
    }
  }

  void emit_store(NodeId id, NodeId value, int32_t slot) {
    const bool just_made = !operations_.empty() && is_temporary(value) && operations_.back().out == operand_[value];
    if (just_made && last_use_[value] == id) {
      operations_.back().out = slot;
    } else if (operand_[value] != slot) {
      operations_.push_back({VectorOp::copy, 0, slot, {operand_[value]}});
    }
    release_inputs(id);
  }

  [[nodiscard]] bool is_temporary(NodeId id) const { return operand_[id] >= static_cast<int32_t>(layout_.slots); }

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
  const LoopLayout& layout_;
  Code& code_;
  std::vector<NodeId> last_use_;
  std::vector<NodeId> overwritten_;  ///< For a load, the last node that can still read it from its slot.
  std::vector<int32_t> operand_;
  std::vector<int32_t> free_;
  std::vector<Operation> operations_;
};

}  // namespace

void emit(const Pruned& pruned, const LoopLayout& layout, Code& code) {
  Emitter emitter(pruned, layout, code);
  auto first = pruned.live.begin();
  for (size_t part = 0; part < layout.ends.size(); ++part) {
    const auto last = std::lower_bound(first, pruned.live.end(), layout.ends[part]);
    std::vector<Operation> operations = emitter.part({first, last});
    first = last;
    if (part == 0) {
      code.init = std::move(operations);
    } else {
      (part <= layout.passes() ? code.first_tile : code.later_tiles).push_back(std::move(operations));
    }
  }
}

}  // namespace sfpusim::sfpu
