// MOP and MOP_CFG: one word that stands for a loop of others.
#pragma once

#include <array>
#include <cstdint>

#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::tensix {

struct MopExpander {
  std::array<uint32_t, 9> config{};  ///< The thread's RISC-V core writes it.
  uint32_t mask_high = 0;            ///< MOP_CFG sets it.

  /// Calls `emit(word)` for each word of a MOP.
  template <class Emit>
  void expand(uint32_t mop, Arch arch, Emit emit) const {
    bit_set(mop, 23) ? nested_loops(mop, arch, emit) : masked_loop(mop, emit);
  }

 private:
  static bool is_nop(uint32_t word) { return opcode_of(word) == Opcode::nop; }

  /// Template 0.
  template <class Emit>
  void masked_loop(uint32_t mop, Emit& emit) const {
    const auto& [unused, flags, b, a0, a1, a2, a3, skip_a, skip_b] = config;
    uint32_t mask = mask_high << 16 | (mop & 0xffff);
    for (uint32_t i = 0; i <= bit_field(mop, 22, 16); ++i, mask >>= 1) {
      const bool skipped = bit_set(mask, 0);
      emit(skipped ? skip_a : a0);
      if (!skipped && bit_set(flags, 1)) {
        for (const uint32_t word : {a1, a2, a3}) emit(word);
      }
      if (bit_set(flags, 0)) emit(skipped ? skip_b : b);
    }
  }

  /// Template 1. Blackhole's counts are wider, and the MOP itself can give them.
  template <class Emit>
  void nested_loops(uint32_t mop, Arch arch, Emit& emit) const {
    const auto& [outer_count, inner_count, start, end0, end1, body0, body1, very_last, last] = config;
    const auto count = [&](uint32_t configured, uint32_t given) {
      if (arch != Arch::blackhole) return configured % 128;
      return given != 0 ? given : configured % 1024;
    };
    uint32_t outer = count(outer_count, bit_field(mop, 19, 10));
    const uint32_t inner = count(inner_count, bit_field(mop, 9, 0)) * (is_nop(body1) ? 1 : 2);
    // A fault of the hardware.
    if (outer == 1 && inner == 0 && is_nop(start) && !is_nop(end0)) outer += arch == Arch::blackhole ? 1024 : 128;
    for (uint32_t j = 0; j < outer; ++j) {
      if (!is_nop(start)) emit(start);
      for (uint32_t i = 0; i + 1 < inner; ++i) emit(i % 2 == 0 || is_nop(body1) ? body0 : body1);
      if (inner > 0) emit(j + 1 < outer ? last : very_last);
      if (is_nop(end0)) continue;
      emit(end0);
      if (!is_nop(end1)) emit(end1);
    }
  }
};

}  // namespace sfpusim::tensix
