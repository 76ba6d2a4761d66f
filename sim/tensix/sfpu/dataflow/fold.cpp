// Nodes are put in levels, none of which depends on itself. Those of a level that apply one operation to like inputs
// form a batch, and get neighbouring slots. Wherever their inputs are neighbours too, one Operation covers them. Any
// grouping gives the right values, so what does not repeat, such as a chain through the rows, only stays narrow.
#include "sim/tensix/sfpu/dataflow/fold.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "base/float_bits.hpp"
#include "sim/tensix/sfpu/dataflow/chains.hpp"

namespace sfpusim::sfpu {
namespace {

class Folder {
 public:
  explicit Folder(Pruned pruned)
      : merges_(shorten_chains(pruned)),
        nodes_(std::move(pruned.nodes)),
        live_(std::move(pruned.live)),
        facts_(nodes_.size()),
        operand_(nodes_.size()) {}

  Folded fold(const std::function<uint32_t(uint32_t)>& family) {
    batch_loads(family);
    const size_t loads = batches_.size();
    batch_operations();
    find_last_uses();
    for (size_t i = 0; i < batches_.size(); ++i) i < loads ? place_loads(batches_[i]) : emit_batch(i);
    for (const Merge& merge : merges_) emit_merge(merge);
    for (const NodeId id : live_) {
      if (nodes_[id].op == VectorOp::store) code_.outputs.push_back({nodes_[id].imm, operand(nodes_[id].in[0])});
    }
    return std::move(code_);
  }

 private:
  static constexpr uint32_t no_batch = std::numeric_limits<uint32_t>::max();
  static constexpr uint32_t shared_from = 8;  ///< A value with this many readers is taken to serve every row.
  static constexpr size_t widest = 512;

  struct NodeFacts {
    uint32_t batch = no_batch;
    uint32_t position = 0;  ///< Among all batched nodes.
    uint32_t readers = 0;
    int level = 0;
    bool from_rows = false;
  };

  struct Batch {
    std::vector<NodeId> members;
    size_t last_use = 0;
    int32_t first_slot = 0;
    bool released = false;
  };

  [[nodiscard]] bool computes(NodeId id) const { return nodes_[id].op < VectorOp::watch; }

  void add_batch(std::vector<NodeId> members) {
    for (const NodeId id : members) {
      facts_[id].batch = static_cast<uint32_t>(batches_.size());
      facts_[id].position = positions_++;
    }
    batches_.push_back({std::move(members)});
  }

  void batch_loads(const std::function<uint32_t(uint32_t)>& family) {
    std::map<uint32_t, std::vector<NodeId>> families;
    for (const NodeId id : live_) {
      if (nodes_[id].op != VectorOp::load) continue;
      const uint32_t number = family(nodes_[id].imm);
      facts_[id].from_rows = number != 0;
      number != 0 ? families[number].push_back(id) : add_batch({id});
    }
    for (auto& [number, members] : families) add_batch(std::move(members));
  }

  // What comes from the rows runs as early as it can, so a chain that they feed, such as the merges that predicated
  // writes leave in a register, holds none of them up. The rest runs before that and as late as it can, so a chain that
  // feeds them, such as the PRNG's, is complete before the first uses it.
  void find_levels() {
    for (const NodeId id : live_) {
      if (!computes(id)) continue;
      for (const NodeId input : nodes_[id].in) {
        ++facts_[input].readers;
        if (!facts_[input].from_rows) continue;
        facts_[id].from_rows = true;
        facts_[id].level = std::max(facts_[id].level, facts_[input].level + 1);
      }
    }
    for (auto id = live_.rbegin(); id != live_.rend(); ++id) {
      if (!computes(*id) || facts_[*id].from_rows) continue;
      for (const NodeId input : nodes_[*id].in) {
        facts_[input].level = std::min(facts_[input].level, facts_[*id].level - 1);
      }
    }
  }

  [[nodiscard]] bool is_wide(NodeId id) const {
    return facts_[id].batch != no_batch && batches_[facts_[id].batch].members.size() > 1;
  }

  /// Equal for inputs that play the same part in different rows.
  [[nodiscard]] uint32_t role(NodeId input) const {
    const bool shared = facts_[input].readers >= shared_from && !facts_[input].from_rows;
    if (is_wide(input) && !shared) return 4 * facts_[input].batch;
    return shared || !computes(input) ? 4 * input + 1 : 4 * static_cast<uint32_t>(nodes_[input].op) + 2;
  }

  /// Rows come in the same order in every batch.
  [[nodiscard]] uint32_t order(NodeId id) const {
    const auto& in = nodes_[id].in;
    const auto* wide = std::ranges::find_if(in, [&](NodeId input) { return role(input) % 4 == 0; });
    return wide == in.end() ? id : facts_[*wide].position;
  }

  void batch_operations() {
    find_levels();
    std::map<int, std::vector<NodeId>> levels;
    for (const NodeId id : live_) {
      if (computes(id)) levels[facts_[id].level].push_back(id);
    }
    for (const auto& [level, ids] : levels) {
      std::map<std::array<uint32_t, 6>, std::vector<NodeId>> alike;
      for (const NodeId id : ids) {
        const auto& [op, never_denormal, maybe_unset, imm, in, zeros, ones] = nodes_[id];
        alike[{static_cast<uint32_t>(op), imm, role(in[0]), role(in[1]), role(in[2]), role(in[3])}].push_back(id);
      }
      for (auto& [form, members] : alike) {
        std::ranges::stable_sort(members, {}, [&](NodeId id) { return order(id); });
        add_batch(std::move(members));
      }
    }
  }

  void find_last_uses() {
    for (const Merge& merge : merges_) {
      keep_to_end(merge.first);
      for (const Merge::Write& write : merge.writes) {
        keep_to_end(write.test);
        keep_to_end(write.value);
      }
    }
    for (const NodeId id : live_) {
      const size_t use = nodes_[id].op == VectorOp::store ? batches_.size() : facts_[id].batch;
      for (const NodeId input : nodes_[id].in) {
        if (facts_[input].batch == no_batch) continue;
        size_t& last_use = batches_[facts_[input].batch].last_use;
        last_use = std::max(last_use, use);
      }
    }
  }

  void keep_to_end(NodeId id) {
    if (facts_[id].batch != no_batch) batches_[facts_[id].batch].last_use = batches_.size();
  }

  // The slots freed last are the ones most likely to be in the cache.
  void allocate(Batch& batch) {
    std::vector<int32_t>& free = free_[batch.members.size()];
    if (free.empty()) {
      free.push_back(static_cast<int32_t>(code_.slots));
      code_.slots += batch.members.size();
    }
    int32_t slot = batch.first_slot = free.back();
    free.pop_back();
    for (const NodeId id : batch.members) operand_[id] = slot++;
  }

  void release(NodeId input, size_t user) {
    if (facts_[input].batch == no_batch) return;
    Batch& batch = batches_[facts_[input].batch];
    if (batch.last_use != user || batch.released) return;
    batch.released = true;
    free_[batch.members.size()].push_back(batch.first_slot);
  }

  void place_loads(Batch& batch) {
    allocate(batch);
    for (const NodeId id : batch.members) code_.inputs.push_back({nodes_[id].imm, operand_[id]});
  }

  int32_t operand(NodeId id) {
    if (nodes_[id].op == VectorOp::constant && operand_[id] == 0) {
      operand_[id] = ~static_cast<int32_t>(code_.constants.size() / group_lanes);
      code_.constants.insert(code_.constants.end(), group_lanes, nodes_[id].imm);
    }
    return operand_[id];
  }

  /// Makes `run` cover one more node, if each input is the next slot or, as so far, the same one.
  static bool extend(Operation& run, const std::array<int32_t, 4>& in) {
    uint8_t repeated = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      if (in[i] == run.in[i]) {
        repeated |= 1U << i;
      } else if (run.in[i] < 0 || in[i] != run.in[i] + run.groups) {
        return false;
      }
    }
    if ((run.groups > 1 && repeated != run.repeated) || run.groups == widest) return false;
    run.repeated = repeated;
    ++run.groups;
    return true;
  }

  void emit_batch(size_t index) {
    Batch& batch = batches_[index];
    std::vector<Operation> runs;
    for (const NodeId id : batch.members) {
      const Node& node = nodes_[id];
      const std::array in{operand(node.in[0]), operand(node.in[1]), operand(node.in[2]), operand(node.in[3])};
      if (runs.empty() || !extend(runs.back(), in)) runs.push_back({node.op, node.imm, 0, in, 1});
    }
    const auto release_inputs = [&] {
      for (const NodeId id : batch.members) {
        for (const NodeId input : nodes_[id].in) release(input, index);
      }
    };
    // A result may take an input's place only if each lane is read before it is written, and not after.
    const auto& first = nodes_[batch.members.front()].in;
    bool in_place = runs.size() == 1;
    for (size_t i = 0; i < first.size(); ++i) in_place &= (runs.front().repeated >> i & 1) == 0 || !is_wide(first[i]);
    if (in_place) release_inputs();
    allocate(batch);
    release_inputs();
    int32_t slot = batch.first_slot;
    for (Operation& run : runs) {
      run.out = slot;
      slot += run.groups;
      code_.operations.push_back(run);
    }
  }

  void emit_merge(const Merge& merge) {
    const auto out = operand_[merge.result] = static_cast<int32_t>(code_.slots++);
    std::vector<Operation> runs{{VectorOp::copy, 0, out, {operand(merge.first)}, 1}};
    for (const auto& [test, value, inverted] : merge.writes) {
      const Operation next{VectorOp::merge, inverted ? sign_mask : 0, out, {operand(test), operand(value)}, 1};
      if (runs.size() == 1 || runs.back().imm != next.imm || !extend(runs.back(), next.in)) runs.push_back(next);
    }
    code_.operations.insert(code_.operations.end(), runs.begin(), runs.end());
  }

  std::vector<Merge> merges_;
  std::vector<Node> nodes_;
  std::vector<NodeId> live_;
  std::vector<NodeFacts> facts_;
  std::vector<int32_t> operand_;
  std::vector<Batch> batches_;
  uint32_t positions_ = 0;
  std::map<size_t, std::vector<int32_t>> free_;  ///< By the number of slots.
  Folded code_;
};

}  // namespace

Folded fold(Pruned pruned, const std::function<uint32_t(uint32_t slot)>& family) {
  return Folder(std::move(pruned)).fold(family);
}

}  // namespace sfpusim::sfpu
