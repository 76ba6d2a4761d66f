#include <cmath>

#include "arch/format.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

namespace sfpusim::sfpu {

// The manual lists both tables. Its reciprocals are those of each interval's middle, rounded to 7 bits, and its
// exponentials those of each interval's start, truncated.
const uint32_t* estimate_table() {
  static const auto table = [] {
    std::array<uint32_t, reciprocal_entries + exponential_entries> entries{};
    for (uint32_t i = 0; i < reciprocal_entries; ++i) {
      const double middle = 1 + (i + 0.5) / reciprocal_entries;
      entries[i] = static_cast<uint32_t>(std::lround(256 / middle) - 128) << 16;
    }
    for (uint32_t i = 0; i < exponential_entries; ++i) {
      const double start = float_of(first_exponential_input + (i << 16));
      entries[reciprocal_entries + i] = bits_of(static_cast<float>(std::exp(start))) & bf16_mask;
    }
    return entries;
  }();
  return table.data();
}

}  // namespace sfpusim::sfpu
