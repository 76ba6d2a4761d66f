// Numbers that were rounded to a few decimals on their way to a file.
#pragma once

#include <optional>

#include "arch/format.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim::explainer {

/// The most that any number of a print-out shows.
struct Printed {
  int decimals = 0;
  int digits = 0;
};

/// None if the values look as if the dtype had held them, or if one has too many digits for a print-out.
std::optional<Printed> printed_precision(const Array& values, DType dtype);

/// How far the true value can be from one that was printed so.
double printing_error(const Printed& printed, double value);

bool holds_all(DType dtype, const Array& values);

}  // namespace sfpusim::explainer
