// Diagnostics as text.
#pragma once

#include <string>
#include <vector>

#include "sim/diagnostic.hpp"

namespace sfpusim {

/// One line for each fault. A fault that an unrolled kernel repeats is told once, with the lines where it recurs.
std::vector<std::string> diagnostic_lines(const std::vector<Diagnostic>& diagnostics);

}  // namespace sfpusim
