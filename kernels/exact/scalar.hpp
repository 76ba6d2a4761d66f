// The functions that are evaluated one element at a time.
#pragma once

#include <vector>

#include "kernels/exact/functions.hpp"

namespace sfpusim {

std::vector<Function> scalar_functions();

}  // namespace sfpusim
