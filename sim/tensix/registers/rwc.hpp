// The counters with which the matrix and vector units address SrcA, SrcB and Dst: SETRWC, INCRWC and AddrMod.
#pragma once

#include <array>
#include <cstdint>

#include "arch/chip.hpp"

namespace sfpusim::tensix {

/// A thread's 16-bit registers, which SETC16 writes.
using ThreadConfig = std::array<uint16_t, 68>;

template <uint32_t size>
struct RowCounter {
  uint32_t value = 0;
  uint32_t carriage_return = 0;

  void set(uint32_t to) { value = carriage_return = to % size; }
  void add(uint32_t amount, bool from_carriage_return) {
    if (from_carriage_return) return set(carriage_return + amount);
    value = (value + amount) % size;
  }

  bool operator==(const RowCounter&) const = default;
};

struct Rwc {
  std::array<RowCounter<64>, 2> src;
  RowCounter<1024> dst;
  uint32_t fidelity = 0;
  bool bias = false;  ///< Wormhole's two AddrMod bits then reach modifiers 4 to 7.

  /// SETRWC, but for its flips of the Src banks.
  void set(uint32_t word);
  /// INCRWC.
  void increment(uint32_t word);
  /// An instruction's AddrMod. The vector unit's leave the fidelity phase alone.
  void modify(uint32_t addr_mod, const ThreadConfig& config, Arch arch, bool steps_fidelity = true);

  bool operator==(const Rwc&) const = default;
};

}  // namespace sfpusim::tensix
