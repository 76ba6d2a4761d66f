// SETRWC, INCRWC and the address modifiers, as far as they steer the vector unit's loads and stores.
#pragma once

#include <cstdint>

#include "arch/isa.hpp"
#include "sim/tensix/registers/rwc.hpp"

namespace sfpusim::tensix {

constexpr bool sets_stack_counter(uint32_t word, Arch arch) {
  return arch == Arch::blackhole && opcode_of(word) == Opcode::setrwc && (word & 0x10) != 0;
}

/// One thread's counters, with the settings that steer them.
struct Counters {
  Rwc rwc;
  uint32_t stack = 0;  ///< Blackhole's Sp.
  uint32_t base = 0;   ///< DEST_REGW_BASE.
  uint32_t stack_base = 0;
  ThreadConfig config{};

  /// Carries out SETRWC, INCRWC or SETC16, and passes over any other word.
  void apply(uint32_t word, Arch arch);

  /// The address of a load or store; then steps the counters by its address modifier.
  uint32_t access(const Instruction& instruction, Arch arch);

  /// Returns to row 0, as the library does before each tile.
  void rewind();

  bool operator==(const Counters&) const = default;
};

}  // namespace sfpusim::tensix
