// A dtype's values, numbered in order. Zero is number 0, and denormals are left out, as the chips flush them.
#pragma once

#include <cstdint>

#include "arch/format.hpp"

namespace sfpusim {

/// The number of the least value that is not below `value`. Past the largest float comes 2^128.
int64_t ordinal_from(double value, DType dtype);

/// The number of the greatest value that is not above `value`.
inline int64_t ordinal_up_to(double value, DType dtype) { return -ordinal_from(-value, dtype); }

double value_at(int64_t ordinal, DType dtype);

}  // namespace sfpusim
