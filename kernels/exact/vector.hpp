// The functions that sweeps and explanations spend their time in, on the host's vector unit.
#pragma once

#include <vector>

#include "kernels/exact/functions.hpp"

namespace sfpusim {

/// Built from correctly rounded operations alone, never a fused one, so that every vector target gives the same bits.
std::vector<Function> vector_functions();

}  // namespace sfpusim
