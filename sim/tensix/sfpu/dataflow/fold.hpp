// Turns one core's nodes into operations on wide lanes, by doing the same step of many rows at once.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/buffer.hpp"
#include "sim/tensix/sfpu/dataflow/prune.hpp"

namespace sfpusim::sfpu {

/// Where the engine expects the value of a `load` node, or leaves that of a `store` node.
struct Port {
  uint32_t slot;  ///< The node's.
  int32_t operand;
};

/// Its slots are one group each.
struct Folded {
  std::vector<Port> inputs;
  std::vector<Operation> operations;
  std::vector<Port> outputs;
  Words constants;
  uint32_t slots = 0;
};

/// Every load is of a value from before the code, and every store of one for after it. `family` numbers the sets of
/// loads that rows are likely to use alike, from 1, and is 0 for a load that is no row's own.
Folded fold(Pruned pruned, const std::function<uint32_t(uint32_t slot)>& family);

}  // namespace sfpusim::sfpu
