// What a vector unit keeps from one block to the next.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/tensix/registers/registers.hpp"
#include "sim/tensix/sfpu/pipeline/pipeline.hpp"

namespace sfpusim::sfpu {

// Registers are numbered as `flattened` lists them. Then come the old values of those with a write in flight.
inline constexpr int lane_config_register = followed_registers;
inline constexpr int prng_register = lane_config_register + 1;
inline constexpr int last_rotated_register = prng_register + 1;
inline constexpr int flags_register = last_rotated_register + 1;
inline constexpr int first_stack_register = flags_register + 2;
inline constexpr int first_old_register = first_stack_register + 2 * 8;
inline constexpr int state_registers = first_old_register + macro_lreg + 1;

// A block names a word by a Site's line. Line n, below `first_word_line`, stands for UnitState::pcs[n]: line 0 for
// none, then one for each register's Origin, then those of Unfinished. The block's own words follow.
inline constexpr uint32_t first_origin_line = 1;
inline constexpr uint32_t first_unfinished_line = first_origin_line + followed_registers;
inline constexpr uint32_t first_word_line = 96;

/// What a block may assume of a register.
struct Knowledge {
  uint32_t value = 0;  ///< In every lane, if it is `uniform`; otherwise 0.
  bool uniform = false;
  uint8_t origin = Origin::kernel;

  bool operator==(const Knowledge&) const = default;
};

/// Work that one block leaves to the next.
struct Unfinished {
  /// One that can be read a cycle later.
  struct Write {
    int lreg;
    Action writer;

    bool operator==(const Write&) const = default;
  };

  PipelineState pipeline;
  std::vector<Write> writes;

  bool operator==(const Unfinished&) const = default;
};

struct UnitState {
  using Lanes = std::array<uint32_t, group_lanes>;

  std::array<Knowledge, state_registers> known{};
  uint32_t stack_depth = 0;
  std::shared_ptr<const Unfinished> unfinished;  ///< Null if there is none.
  uint32_t unfinished_base = 0;                  ///< The row of Dst that its addresses count from.
  std::array<uint32_t, tensix::thread_count> stack_counters{};
  std::array<uint32_t, first_word_line> pcs{};
  alignas(64) std::array<Lanes, state_registers> lanes{};  ///< Of the registers that are not `uniform`.
};

}  // namespace sfpusim::sfpu
