// What the packers' instructions cost. The rate of all the packers together is ChipCosts::pack_bytes_per_cycle.
#pragma once

#include "arch/costs.hpp"

namespace sfpusim {

struct PackCosts {
  CostFigure issue;  ///< The least that an instruction takes.
  /// How many times as long as a write a sum in L1 takes. L1 documents 2, and 5 for an atomic one, but not which the
  /// packers ask for.
  CostFigure accumulate;
};

inline constexpr PackCosts pack_costs{.issue = documented(1), .accumulate = assumed(2)};

}  // namespace sfpusim
