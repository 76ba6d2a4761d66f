#include "sim/tensix/sfpu/dataflow/prune.hpp"

namespace sfpusim::sfpu {
namespace {

bool is_unset(const Node& node) { return node.op == VectorOp::unset || node.op == VectorOp::inherited; }

/// It passes its input on, and is there only for diagnostics.
bool is_marker(const Node& node) { return node.op == VectorOp::read || node.op == VectorOp::inherited; }

class Demand {
 public:
  Demand(Dataflow& flow, bool by_lane)
      : flow_(flow), by_lane_(by_lane), nodes_(flow.nodes()), needed_(nodes_.size(), LaneSets::none) {}

  /// Works back from the stores to `slots`. Returns whether it met the load of any other slot, and adds those.
  bool trace(std::vector<bool>& slots) {
    bool grew = false;
    for (auto id = static_cast<NodeId>(nodes_.size()); id-- > 0;) {
      Node& node = nodes_[id];
      const bool is_root = node.op == VectorOp::store ? slots[node.imm] : node.op == VectorOp::watch && !by_lane_;
      const Mask lanes = is_root ? flow_.lanes(true) : Mask{&flow_, needed_[id]};
      needed_[id] = lanes.id;
      if (lanes.is_none()) continue;
      if (node.op == VectorOp::load && !slots[node.imm]) grew = slots[node.imm] = true;
      need_inputs(node, lanes);
    }
    return grew;
  }

  Pruned result() {
    Pruned pruned;
    std::vector<bool> unset(nodes_.size());
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      if (needed_[id] == LaneSets::none) continue;
      Node& node = nodes_[id];
      unset[id] = is_unset(node) || (node.op == VectorOp::select && (unset[node.in[1]] || unset[node.in[2]]));
      if (node.op == VectorOp::read && unset[node.in[0]]) {
        pruned.unset_reads.push_back({node.imm, is_unset(nodes_[node.in[0]])});
      }
      for (NodeId& input : node.in) {
        if (is_marker(nodes_[input])) input = nodes_[input].in[0];
      }
      if (!is_marker(node)) pruned.live.push_back(id);
    }
    pruned.nodes = std::move(nodes_);
    return pruned;
  }

 private:
  void need_inputs(Node& node, Mask lanes) {
    if (by_lane_ && node.op == VectorOp::select) {
      const Mask chosen = negative({&flow_, node.in[0]});
      need(node.in[0], lanes);
      need(node.in[1], lanes & chosen);
      need(node.in[2], lanes & ~chosen);
      return;
    }
    const bool is_fast_mad = node.op == VectorOp::mad_float || node.op == VectorOp::mad_unfused;
    if (by_lane_ && is_fast_mad && nodes_[node.in[3]].op == VectorOp::constant)
      want_fewer_lanes(node, lanes.id, lanes.id);
    for (NodeId& input : node.in) need(input, node.op == VectorOp::shuffle ? flow_.lanes(true) : lanes);
  }

  /// Lanes that a later select throws away often overflow, which is slow. If a condition that is known before the MAD
  /// rules such lanes out, it becomes the MAD's own. `part` is where in the diagram of `lanes` to look for one.
  void want_fewer_lanes(Node& mad, LaneSets::Id lanes, LaneSets::Id part) {
    if (part == LaneSets::none || part == LaneSets::all) return;
    LaneSets& sets = flow_.sets();
    const LaneSets::Branch top = sets.top(part);
    const LaneSets::Id holds = sets.where(top.condition);
    const LaneSets::Id within = sets.both(lanes, holds);
    if (top.condition < &mad - nodes_.data() && (within == lanes || within == LaneSets::none)) {
      mad.in[3] = top.condition;
      mad.imm = (mad.imm & ~sign_mask) | (within == lanes ? 0 : sign_mask);
    }
    // A condition that all the lanes agree on is on every path that leads to any.
    want_fewer_lanes(mad, lanes, top.yes != LaneSets::none ? top.yes : top.no);
  }

  void need(NodeId& input, Mask lanes) {
    if (lanes.is_none()) {
      input = 0;
    } else if (by_lane_) {
      input = flow_.within({&flow_, input}, lanes).id;
    }
    const bool is_leaf = nodes_[input].in == decltype(Node::in){};
    const LaneSets::Id wider = is_leaf ? LaneSets::all : flow_.sets().either(needed_[input], lanes.id);
    needed_[input] = flow_.sets().is_intricate(wider) ? LaneSets::all : wider;
  }

  Dataflow& flow_;
  bool by_lane_;
  std::vector<Node> nodes_;
  std::vector<LaneSets::Id> needed_;
};

}  // namespace

Pruned prune(Dataflow& flow, const LoopLayout& layout, bool by_lane) {
  // A carried value is stored only if a later tile loads it, which may in turn need others.
  std::vector<bool> slots(layout.first_carried_slot, true);
  slots.resize(layout.slots, false);
  while (true) {
    Demand demand(flow, by_lane);
    if (!demand.trace(slots)) return demand.result();
  }
}

}  // namespace sfpusim::sfpu
