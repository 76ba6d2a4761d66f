// When each instruction of a stream issues, and why it waited.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/program.hpp"

namespace sfpusim {

/// One instruction as it leaves the replay expander.
struct Issue {
  enum class Stall : uint8_t {
    none,
    operand,    ///< Blackhole waits for a two-cycle result.
    unit_busy,  ///< SFPSWAP, or Blackhole's cross-lane SFPSHFT2, still holds the unit.
  };

  uint32_t word = 0;
  SourcePos source;
  uint32_t step = 0;   ///< Index in Program::init or Program::tile of the Step that pushed it: a REPLAY, if replayed.
  uint32_t cycle = 0;  ///< When it issues if the RISC-V core always keeps up, from 0.
  uint32_t gap = 0;    ///< That Step's RISC-V gap, on the first word that it issues. It is not part of `cycle`.
  uint8_t stall = 0;   ///< Cycles that it waited in the SFPU.
  Stall reason = Stall::none;
  bool replayed = false;  ///< It came from the replay buffer, so the RISC-V core did not push it.
  /// It takes a cycle and does nothing: a word recorded without being run, or the REPLAY that starts a recording.
  bool recorded_only = false;
};

struct Timeline {
  std::vector<Issue> issues;
  uint32_t cycles = 0;             ///< Issue slots and stalls, without RISC-V gaps.
  uint32_t sfpu_instructions = 0;  ///< Those that ran, SFPNOP included.
};

}  // namespace sfpusim
