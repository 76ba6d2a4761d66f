// The vector unit's registers as one row of words, to carry them from one stretch of code to the next.
#pragma once

#include <span>
#include <vector>

#include "sim/tensix/sfpu/instructions/machine.hpp"

namespace sfpusim::sfpu {

/// Each set of flags becomes a word.
std::vector<Word> flattened(const Registers& r);

/// The inverse. `r` has the right depth of stack already.
void unflatten(std::span<const Word> words, Registers& r);

}  // namespace sfpusim::sfpu
