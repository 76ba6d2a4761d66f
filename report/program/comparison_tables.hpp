// What a comparison of programs adds up, for its conclusion and its tables.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "verify/json.hpp"

namespace sfpusim::program {

/// All the calls of one op in a run.
struct OpTotal {
  size_t calls = 0;
  double cycles = 0;
  double share = 0;                       ///< Of the loss.
  std::map<std::string, double> bounded;  ///< The cycles, by what bounds them.
};

std::map<std::string, OpTotal> totals_by_op(const Json& row);

std::vector<const Json*> rows_that_ran(const Json& rows);

}  // namespace sfpusim::program
