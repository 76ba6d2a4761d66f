// The errors as a linear function of the constants, near one set of values.
#pragma once

#include <span>
#include <vector>

namespace sfpusim::fitting {

struct Direction {
  std::vector<double> step;    ///< Of each constant.
  std::vector<double> effect;  ///< On each error.
};

/// Recombines them so that their effects are orthogonal, each with a root mean square of 1. A polynomial's
/// coefficients nearly cancel each other, and only such a basis can be measured through the device's rounding.
void orthonormalise(std::vector<Direction>& directions);

/// How far to go along each direction. One round gives least squares, and more approach the least maximum: this is
/// Lawson's algorithm. Errors that no direction changes are left out.
std::vector<double> best_move(std::span<const Direction> directions, std::span<const double> errors, int rounds);

}  // namespace sfpusim::fitting
