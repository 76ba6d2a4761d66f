// Turns the nodes that are left into operations on as few slots as will hold them.
#pragma once

#include "sim/tensix/sfpu/dataflow/prune.hpp"

namespace sfpusim::sfpu {

/// Fills in the code's operations, constants and number of slots.
void emit(const Pruned& pruned, const LoopLayout& layout, Code& code);

}  // namespace sfpusim::sfpu
