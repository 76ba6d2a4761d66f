// The boards that people name in place of a chip. Each has fewer cores than its chip.
#pragma once

#include <optional>
#include <string_view>

namespace sfpusim {

/// The cores that tt-metal computes on.
struct ComputeGrid {
  int columns = 0;
  int rows = 0;
};

/// None if `name` is a chip's, or nothing's.
std::optional<ComputeGrid> board_grid(std::string_view name);

/// 0 if `name` is no board's.
int board_cores(std::string_view name);

}  // namespace sfpusim
