// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <string>
#include <string_view>

#include "io/binary.hpp"

namespace sfpusim {

bool is_npy(std::string_view bytes);

/// NumPy has no name for bfloat16 and float8_e4m3, and saves them as opaque items of 2 bytes and 1.
StoredTensor parse_npy(std::string_view bytes);

/// All that comes before the elements. `descr` is NumPy's name of their type, such as "<f4".
std::string npy_header(std::string_view descr, const Shape& shape);

}  // namespace sfpusim
