// The constants of the unpackers' timing, from the ISA documentation's page on UNPACR.
#pragma once

#include "arch/costs.hpp"

namespace sfpusim::unpack_costs {

/// Finding the first address. Fetching is pipelined, so this is also the least that an UNPACR takes.
inline constexpr CostFigure address = documented(2);
/// The further cycles for compressed data, of which the documentation says only that there are some.
inline constexpr CostFigure row_search = assumed(8);
/// Bytes a cycle at x1 speed. Each step of the throttle doubles it.
inline constexpr CostFigure x1_bytes = documented(16);
/// An instruction that fetches nothing.
inline constexpr CostFigure without_data = assumed(1);

}  // namespace sfpusim::unpack_costs
