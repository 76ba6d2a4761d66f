// Which place in a tile each value comes from.
#pragma once

#include <cstdint>

#include "sim/tensix/sfpu/dataflow/prune.hpp"

namespace sfpusim::sfpu {

/// Proves Schedule::pointwise.
bool is_pointwise(const Pruned& pruned, const LoopLayout& layout, const Code& code, uint32_t vectors_per_tile);

/// Fills in Note::depends_on.
void place_notes(const Pruned& pruned, const LoopLayout& layout, Code& code, uint32_t vectors_per_tile);

}  // namespace sfpusim::sfpu
