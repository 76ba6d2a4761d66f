// Tensors as rows of cells: CSV and its kin, Markdown, and DPRINT's output.
#pragma once

#include <optional>
#include <string_view>

#include "arch/format.hpp"
#include "io/text/source.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim::text_input {

/// One row or one column gives a vector. `column`, unless it is empty, picks one by its header.
Array read_table(const Source& source, std::string_view column, std::optional<DType> dtype);

}  // namespace sfpusim::text_input
