// Numbers that were rounded to a few decimals on their way to a file.
#pragma once

#include <optional>
#include <vector>

#include "arch/format.hpp"
#include "sim/tensor/array.hpp"
#include "verify/run.hpp"

namespace sfpusim::explainer {

/// The most that any number of a print-out shows.
struct Printed {
  int decimals = 0;
  int digits = 0;
};

/// None if one has too many digits for a print-out; or, unless they are known to come from `text`, if the values look
/// as if the dtype had held them.
std::optional<Printed> printed_precision(const Array& values, DType dtype, bool text = false);

/// How far the true value can be from one that was printed so.
double printing_error(const Printed& printed, double value);

/// The inputs with each printed one at the low or the high end of what its digits allow, in every combination. Empty if
/// none was printed.
std::vector<std::vector<Array>> printed_input_ends(const Prepared& prepared);

bool holds_all(DType dtype, const Array& values);

}  // namespace sfpusim::explainer
