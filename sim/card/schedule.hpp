// Cores run in long turns, not in the order of time. This works out afterwards when each of their steps took place.
#pragma once

#include <span>
#include <vector>

#include "sim/card/steps.hpp"

namespace sfpusim::card {

/// A stretch for which a track is at work.
struct Span {
  uint64_t start = 0;
  uint64_t end = 0;
  uint16_t core = 0;  ///< Into Grid::cores.
  uint8_t track = 0;
  Stage stage = Stage::reading;
};

struct CardTiming {
  uint64_t cycles = 0;
  /// The cycles of the critical path: the chain of work and transfers that the end had to wait for.
  std::array<uint64_t, stage_count> by_stage{};
  uint32_t launches = 0;
  std::vector<Span> spans;

  [[nodiscard]] Stage bound() const;
};

/// Adds a launch, whose kernels all start when the last one ended. `cores` is in the order of the grid's.
void add_launch(CardTiming& timing, Arch arch, const Grid& grid, std::span<const CoreSteps> cores, bool with_spans);

}  // namespace sfpusim::card
