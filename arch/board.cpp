#include "arch/board.hpp"

#include <map>

#include "base/names.hpp"
#include "base/unqualified.hpp"

namespace sfpusim {

std::optional<ComputeGrid> board_grid(std::string_view name) {
  // One row or column of Tensix cores dispatches. Blackhole's are those of firmware 19.5 and later.
  static const std::map<std::string, ComputeGrid> grids{{"e75", {11, 8}},  {"e150", {12, 9}},  {"n150", {8, 8}},
                                                        {"n300", {8, 7}},  {"p100", {11, 10}}, {"p150", {11, 10}},
                                                        {"p300", {11, 10}}};
  const auto found = grids.find(lower_case(unqualified(name)));
  return found != grids.end() ? std::optional(found->second) : std::nullopt;
}

int board_cores(std::string_view name) {
  const ComputeGrid grid = board_grid(name).value_or(ComputeGrid{});
  return grid.columns * grid.rows;
}

}  // namespace sfpusim
