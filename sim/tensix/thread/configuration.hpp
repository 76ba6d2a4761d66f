// The configuration unit: WRCFG, RDCFG, SETC16, RMWCIB, CFGSHIFTMASK, STREAMWRCFG. And the mover, which XMOV starts.
#pragma once

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

/// Writes a word of the shared configuration, with all that follows from it.
void write_config(Registers& registers, uint32_t bank, uint32_t index, uint32_t value);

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
