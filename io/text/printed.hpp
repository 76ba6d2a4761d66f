// Tensors in brackets: as torch, ttnn and NumPy print them, and as lists in Python, JSON or C.
#pragma once

#include <optional>

#include "arch/format.hpp"
#include "io/text/source.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim::text_input {

/// None if the text has no such tensor.
std::optional<Array> read_printed(const Source& source, std::optional<DType> dtype);

}  // namespace sfpusim::text_input
