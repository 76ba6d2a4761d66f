// SETC16, RMWCIB and SETDMAREG, where nothing follows from them. Most of what starts a kernel is one of these.
#pragma once

#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/thread/configuration.hpp"

namespace sfpusim::tensix {

inline void set_half_gpr(const Context& context, uint32_t index, uint32_t value) {
  uint32_t& whole = context.thread.gpr[index / 2 % 64];
  whole = index % 2 == 0 ? (whole & 0xffff'0000) | (value & 0xffff) : (whole & 0xffff) | value << 16;
}

/// What one of RMWCIB0 to RMWCIB3 makes of a word of the configuration.
inline uint32_t with_byte_changed(uint32_t word, uint32_t old) {
  const uint32_t shift = 8 * ((word >> 24) - static_cast<uint32_t>(Opcode::rmwcib0));
  const uint32_t mask = bit_field(word, 23, 16) << shift;
  return (old & ~mask) | (bit_field(word, 15, 8) << shift & mask);
}

/// Does what the word's unit would. For any other word it does nothing, and returns false.
[[gnu::always_inline]] inline bool apply_setting(uint32_t word, const Context& context) {
  const Opcode opcode = opcode_of(word);
  if (opcode == Opcode::setdmareg) {
    if (bit_set(word, 7)) return false;
    set_half_gpr(context, bit_field(word, 6, 0), bit_field(word, 23, 8));
  } else if (opcode == Opcode::setc16) {
    const uint32_t index = bit_field(word, 23, 16);
    if (index >= config::thread_words(context.arch()) || index == config::unpack_context_resets.on(context.arch()).word)
      return false;
    context.thread.config[index] = word & 0xffff;
  } else {
    if (opcode < Opcode::rmwcib0 || opcode > Opcode::rmwcib3 || !is_plain_config(context.arch(), word & 0xff))
      return false;
    uint32_t& changed = context.bank()[word & 0xff];
    changed = with_byte_changed(word, changed);
  }
  return true;
}

}  // namespace sfpusim::tensix
