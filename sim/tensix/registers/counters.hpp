// SETRWC, INCRWC and the address modifiers, as far as they steer loads and stores to Dst.
#pragma once

#include <array>
#include <cstdint>

#include "arch/isa.hpp"

namespace sfpusim::tensix {

/// The Dst counter and the thread's settings that steer it.
class Counters {
 public:
  /// Carries out SETRWC, INCRWC or SETC16.
  void apply(const Instruction& instruction, Arch arch);

  /// The address of a load or store, from its tile's first row; then steps the counter by its address modifier.
  uint32_t access(const Instruction& instruction, Arch arch);

  /// Returns to row 0, as the library does before each tile.
  void rewind() { dst_ = carriage_return_ = offset_ = 0; }

  bool operator==(const Counters&) const = default;

 private:
  void configure(uint32_t index, uint32_t value, Arch arch);
  void modify(uint32_t modifier);

  uint32_t dst_ = 0;
  uint32_t carriage_return_ = 0;
  uint32_t offset_ = 0;
  std::array<uint16_t, 8> dst_modifiers_{};
  std::array<uint16_t, 8> bias_modifiers_{};
  bool upper_modifiers_ = false;  ///< Wormhole's two AddrMod bits reach modifiers 4 to 7 if either of these is set.
  bool bias_ = false;
};

}  // namespace sfpusim::tensix
