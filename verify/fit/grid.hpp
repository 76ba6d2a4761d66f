// The values that a constant may take at each cost, and rounding to them.
#pragma once

#include <cstdint>

#include "verify/fit/linear.hpp"

namespace sfpusim::fitting {

/// Its number is the instructions that load it.
enum class Grid : uint8_t {
  built_in,  ///< 0, 1 and -1 are in registers.
  half,      ///< bfloat16 or fp16.
  single,
};

Grid grid_of(float value);
float nearest_on(Grid grid, double value);

/// Rounds one constant at a time, the most harmful first, and lets those that are left make up for it as the
/// orthonormal directions say they can. This is Babai's nearest plane.
std::vector<float> rounded_together(std::vector<double> values, std::span<const Grid> grids,
                                    std::span<const Direction> directions);

}  // namespace sfpusim::fitting
