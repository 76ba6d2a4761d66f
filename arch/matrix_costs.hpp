// The cycles for which an instruction holds the matrix unit. The ISA documentation has one table for both chips.
#pragma once

#include "arch/costs.hpp"

namespace sfpusim::matrix_costs {

inline constexpr CostFigure instruction = documented(1);
inline constexpr CostFigure shiftxb = documented(2);

}  // namespace sfpusim::matrix_costs
