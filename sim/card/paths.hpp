// The chains of work that lead to each moment of a launch. The one that leads to its end is the critical path.
#pragma once

#include <array>
#include <cstdint>
#include <deque>

#include "sim/card/steps.hpp"

namespace sfpusim::card {

static_assert(stage_count <= 8);

/// A time, and the last leg of the path that led to it.
struct Moment {
  uint64_t time = 0;
  uint64_t leg = 0;  ///< Its number times 8, plus its stage. Whole words are the quickest to copy.

  void reach(Moment other) {
    if (other.time > time) *this = other;
  }
};

/// A leg is a stretch of a path that is all of one stage. Paths share their earlier legs.
class Paths {
 public:
  [[nodiscard]] Moment after(Moment start, uint64_t cycles, Stage stage) {
    if (start.leg % 8 == static_cast<uint64_t>(stage) || cycles == 0) return {start.time + cycles, start.leg};
    starts_.push_back(start);
    return {start.time + cycles, 8 * (starts_.size() - 1) + static_cast<uint64_t>(stage)};
  }

  /// Adds the cycles of the path that ends here.
  void add_by_stage(Moment end, std::array<uint64_t, stage_count>& cycles) const {
    while (end.time != 0) {
      const Moment& start = starts_[end.leg / 8];
      cycles[end.leg % 8] += end.time - start.time;
      end = start;
    }
  }

 private:
  std::deque<Moment> starts_{Moment{}};
};

}  // namespace sfpusim::card
