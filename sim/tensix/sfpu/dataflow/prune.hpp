// Finds the lanes in which each node's value can reach Dst, and drops what cannot.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/tensix/sfpu/dataflow/dataflow.hpp"

namespace sfpusim::sfpu {

/// How a launch's nodes and slots divide up.
struct LoopLayout {
  /// Where each part's nodes end: init, every pass of the first tile, then every pass of a later one.
  std::vector<NodeId> ends;
  uint32_t first_carried_slot = 0;  ///< From here on, slots carry a value from one tile to the next.
  uint32_t slots = 0;

  [[nodiscard]] size_t passes() const { return ends.size() / 2; }
  [[nodiscard]] NodeId loop_start() const { return ends[passes()]; }
};

struct UnsetRead {
  uint32_t read;
  bool in_every_lane;
};

struct Pruned {
  std::vector<Node> nodes;   ///< With the ids that they had.
  std::vector<NodeId> live;  ///< In order. None is `read` or `inherited`.
  std::vector<UnsetRead> unset_reads;
};

/// With `by_lane`, a reader that needs only the lanes which a predicated write covered takes the value written, so the
/// merge with the old value often goes. Without it only unused nodes go.
Pruned prune(Dataflow& flow, const LoopLayout& layout, bool by_lane);

}  // namespace sfpusim::sfpu
