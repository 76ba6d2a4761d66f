#include "sim/tensix/registers/counters.hpp"

#include "arch/config/sfpu.hpp"
#include "arch/config/thread.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/registers/dst_layout.hpp"

namespace sfpusim::tensix {

void Counters::apply(uint32_t word, Arch arch) {
  const uint32_t index = bit_field(word, 23, 16);
  if (opcode_of(word) == Opcode::setrwc) rwc.set(word);
  if (sets_stack_counter(word, arch)) stack = bit_field(word, 15, 6);
  if (opcode_of(word) == Opcode::incrwc) rwc.increment(word);
  if (opcode_of(word) == Opcode::setc16 && index < config.size()) config[index] = static_cast<uint16_t>(word);
}

uint32_t Counters::access(const Instruction& instruction, Arch arch) {
  const uint32_t start = instruction.imm + config[config::math_dst_offset.on(arch).word];
  const uint32_t row = rwc.dst.value + base;
  if (arch == Arch::grayskull) return start + row;
  rwc.modify(instruction.addr_mod, config, arch, false);
  if (instruction.mod != format_int32_all) return start + row + (stack + stack_base) % 4;

  // A store pushes and a load pops, on a stack that grows downward.
  const config::Location at = config::sfpu::stack_step.on(arch);
  const uint32_t step = at.of(config[at.word]);
  const bool pushes = instruction.opcode == Opcode::sfpstore;
  const uint32_t top = pushes && stack != 0 ? stack - step : stack;
  stack = (pushes ? top : top + step) % dst_rows;
  return start + top + stack_base + row % 4;
}

void Counters::rewind() {
  rwc = {.bias = rwc.bias};
  config[config::math_dst_offset.wormhole.word] = 0;
}

}  // namespace sfpusim::tensix
