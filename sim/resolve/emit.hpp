// Turns the nodes that are left into operations on as few slots as will hold them.
#pragma once

#include "sim/resolve/prune.hpp"

namespace sfpusim::resolver {

/// Fills in the code's operations, constants and number of slots.
void emit(const Pruned& pruned, const Outline& outline, Code& code);

}  // namespace sfpusim::resolver
