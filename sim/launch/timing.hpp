// What a launch costs on the device.
#pragma once

#include <cstddef>
#include <string_view>

namespace sfpusim {

/// Cycles for one tile in the steady state, in which the three stages overlap.
struct Timing {
  double unpack = 0;
  double math = 0;
  double pack = 0;
  double cycles_per_tile = 0;
  std::string_view bound;        ///< "unpack", "math" or "pack".
  double init = 0;               ///< Cycles spent once on each core.
  size_t sfpu_instructions = 0;  ///< Issued for one tile, after REPLAY, SFPNOP included.
};

/// Cycles until the busiest of `cores` has finished its share of `tiles`.
double total_cycles(const Timing& timing, size_t tiles, int cores);

}  // namespace sfpusim
