#include "sim/tensix/thread/configuration.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "arch/address_map.hpp"
#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/thread/settings.hpp"

namespace sfpusim::tensix {
namespace {

constexpr uint32_t mover_instruction_ram = 0x4'0000;

bool exists(uint32_t index, uint32_t count, const Context& context) {
  if (index >= count) context.warn(Diagnostic::Kind::undefined, "a configuration index is beyond the last word");
  return index < count;
}

void set_thread_register(uint32_t index, uint32_t value, const Context& context) {
  context.thread.config[index] = value;
  if (index != config::unpack_context_resets.on(context.arch()).word) return;
  for (const int which : {src_a, src_b}) {
    if (bit_set(value, 4 + 8 * which)) context.thread.unpack_context[which] = 0;
  }
}

/// CFGSHIFTMASK.
uint32_t combined_with_scratch(uint32_t word, uint32_t old, const Context& context) {
  const uint32_t which = bit_field(word, 9, 8);
  const auto rotation = static_cast<int>(bit_field(word, 14, 10));
  const uint32_t mask = (2U << bit_field(word, 19, 15)) - 1;
  const uint32_t scratch = context.read(config::first_scratch_word, which < 3 ? which : context.thread_number);
  const uint32_t b = std::rotr(scratch & mask, rotation);
  const uint32_t a = bit_set(word, 23) ? old : old & ~std::rotr(mask, rotation);
  return std::array{a | b, a & b, a ^ b, a + b, a | ~b, a & ~b, a ^ ~b, a - b}[bit_field(word, 22, 20)];
}

}  // namespace

void follow_config(Registers& registers, uint32_t bank, uint32_t index) {
  const Arch arch = registers.arch;
  const uint32_t first_global = config::first_global_word.on(arch).word;
  const uint32_t value = registers.config[bank][index];
  if (index == config::state_reset.on(arch).word) std::fill_n(registers.config[bank].begin(), first_global, 0);
  if (index < first_global) return;
  registers.config[bank ^ 1][index] = value;
  if (index == config::prng_seed.on(arch).word) registers.seed_written = true;
  if (arch == Arch::blackhole && index == config::dst_remap.blackhole.word) {
    registers.dst.remapped = config::dst_remap.blackhole.of(value) != 0;
    registers.dst.swizzled = config::dst_swizzle_32b.blackhole.of(value) != 0;
  }
}

Cycles configure(uint32_t word, const Context& context) {
  const Opcode opcode = opcode_of(word);
  if (opcode == Opcode::setc16) {
    const uint32_t index = bit_field(word, 23, 16);
    if (exists(index, config::thread_words(context.arch()), context))
      set_thread_register(index, word & 0xffff, context);
    return 1;
  }
  const bool wide_index = opcode == Opcode::wrcfg || opcode == Opcode::rdcfg || opcode == Opcode::streamwrcfg;
  const uint32_t index = word & (wide_index ? 0x7ff : 0xff);
  if (!exists(index, config::bank_words(context.arch()), context)) return 1;
  const auto write = [&](uint32_t at, uint32_t value) {
    write_config(context.registers, context.read(config::state_id), at, value);
  };
  const uint32_t gpr = bit_field(word, 21, 16);
  const uint32_t old = context.bank()[index];
  switch (opcode) {
    case Opcode::rdcfg: context.thread.gpr[gpr] = old; return 2;
    case Opcode::wrcfg:
      if (!bit_set(word, 15)) return write(index, context.thread.gpr[gpr]), 1;
      for (uint32_t i = 0; i < 4; ++i) write((index & ~3U) + i, context.thread.gpr[(gpr & ~3U) + i]);
      return 1;
    case Opcode::cfgshiftmask: write(index, combined_with_scratch(word, old, context)); return 2;
    case Opcode::streamwrcfg: {
      const uint32_t stream = context.read(config::sync_stream, bit_field(word, 22, 21));
      write(index, context.surroundings.read_register(address::stream_register(stream, bit_field(word, 20, 11))));
      return 1;
    }
    default:
      // RMWCIB0 to RMWCIB3. Alone of all writes, they cannot reset a bank.
      if (index != config::state_reset.on(context.arch()).word) write(index, with_byte_changed(word, old));
      return 1;
  }
}

Move configured_move(const Context& context) {
  return {context.read(config::mover_source) << 4, context.read(config::mover_destination) << 4,
          context.read(config::mover_size) << 4, context.read(config::mover_direction)};
}

Cycles run_mover(const Move& move, std::span<uint8_t> instruction_ram, const Context& context) {
  const uint8_t* from = bit_set(move.direction, 0) ? context.in_l1(move.from, move.size) : nullptr;
  const auto copy = [&](void* to, size_t offset, size_t size) {
    from != nullptr ? std::memmove(to, from + offset, size) : std::memset(to, 0, size);
  };
  if (move.direction == 0 || move.direction == 3) {
    copy(context.in_l1(move.to, move.size), 0, move.size);
  } else if (const uint32_t offset = move.to - mover_instruction_ram; offset < instruction_ram.size()) {
    copy(&instruction_ram[offset], 0, std::min<size_t>(move.size, instruction_ram.size() - offset));
  } else {
    const uint32_t words = config::bank_words(context.arch());
    for (uint32_t i = 0, index = move.to / 4; i < move.size / 4 && index < 2 * words; ++i, ++index) {
      uint32_t value = 0;
      copy(&value, 4 * i, 4);
      write_config(context.registers, index / words, index % words, value);
    }
  }
  return 1 + static_cast<Cycles>(move.size / 16);
}

}  // namespace sfpusim::tensix
