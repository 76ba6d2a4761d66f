// Which registers a stretch of code depends on, and which hold what an earlier kernel left.
#pragma once

#include <array>
#include <cstdint>

namespace sfpusim::sfpu {

inline constexpr int macro_lreg = 16;  ///< Only instructions that a load macro schedules can reach it.

/// After L0 to L16 come four templates, four sequences and Misc, in the order that SFPCONFIG numbers them.
inline constexpr int first_macro_config = macro_lreg + 1;
inline constexpr int first_sequence = 4;
inline constexpr int misc_config = 8;
inline constexpr int followed_registers = first_macro_config + misc_config + 1;

/// Where a whole register's value came from. Any write replaces it, whatever its lanes, so it does not depend on what
/// is known of the flags.
struct Origin {
  static constexpr uint8_t kernel = 0;
  static constexpr uint8_t left_over = 1;
  static constexpr uint8_t computed = 2;  ///< Plus n: computed from an Ln that was left over.

  uint8_t kind = kernel;
  uint32_t line = 0;  ///< Of the instruction that read Ln.
};

struct Usage {
  uint32_t consulted = 0;  ///< One bit for each register whose first value may matter.
  uint32_t written = 0;
  bool gaps_matter = false;  ///< A read came so early that a RISC-V bubble decides what it gets.
  std::array<Origin, followed_registers> origins{};

  void read(int index) { consulted |= (1U << index) & ~written; }
  void write(int index, bool every_lane, Origin origin = {}) {
    if (!every_lane) read(index);
    written |= 1U << index;
    origins[index] = origin;
  }
};

}  // namespace sfpusim::sfpu
