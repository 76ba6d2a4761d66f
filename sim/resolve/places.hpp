// Which place in a tile each value comes from.
#pragma once

#include <cstdint>

#include "sim/resolve/prune.hpp"

namespace sfpusim::resolver {

/// Proves Schedule::pointwise.
bool is_pointwise(const Pruned& pruned, const Outline& outline, const Code& code, uint32_t vectors_per_tile);

/// Fills in Note::depends_on.
void place_notes(const Pruned& pruned, const Outline& outline, Code& code, uint32_t vectors_per_tile);

}  // namespace sfpusim::resolver
