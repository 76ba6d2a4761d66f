// The configuration unit: WRCFG, RDCFG, SETC16, RMWCIB, CFGSHIFTMASK, STREAMWRCFG. And the mover, which XMOV starts.
#pragma once

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

/// Whether nothing follows from writing this word of the shared configuration.
constexpr bool is_plain_config(Arch arch, uint32_t index) {
  return index < config::first_global_word.on(arch).word && index != config::state_reset.on(arch).word;
}

/// For a word that is not plain, and has been written.
void follow_config(Registers& registers, uint32_t bank, uint32_t index);

inline void write_config(Registers& registers, uint32_t bank, uint32_t index, uint32_t value) {
  registers.config[bank][index] = value;
  if (!is_plain_config(registers.arch, index)) follow_config(registers, bank, index);
}

Cycles configure(uint32_t word, const Context& context);

/// In bytes. Bit 0 of the direction copies from L1 where otherwise zeros are written; 0 and 3 write to L1.
struct Move {
  uint32_t from;
  uint32_t to;
  uint32_t size;
  uint32_t direction;
};

/// XMOV's operands.
Move configured_move(const Context& context);

Cycles run_mover(const Move& move, std::span<uint8_t> instruction_ram, const Context& context);

}  // namespace sfpusim::tensix
