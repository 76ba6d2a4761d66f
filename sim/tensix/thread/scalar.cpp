#include "sim/tensix/thread/scalar.hpp"

#include <cstring>

#include "arch/address_map.hpp"
#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/thread/settings.hpp"

namespace sfpusim::tensix {
namespace {

constexpr Cycles arithmetic_cycles = 3;
constexpr Cycles memory_cycles = 3;

uint32_t& gpr(const Context& context, uint32_t index) { return context.thread.gpr[index % 64]; }
uint32_t half_gpr(const Context& context, uint32_t index) {
  return gpr(context, index / 2) >> 16 * (index % 2) & 0xffff;
}

uint32_t computed(uint32_t word, const Context& context) {
  const uint32_t a = gpr(context, word);
  const uint32_t b = bit_set(word, 23) ? bit_field(word, 11, 6) : gpr(context, word >> 6);
  const auto by_mode = [&](std::initializer_list<uint32_t> results) {
    const uint32_t mode = bit_field(word, 20, 18);
    if (mode < results.size()) return results.begin()[mode];
    context.warn(Diagnostic::Kind::undefined, "a scalar instruction has a mode that does not exist");
    return 0U;
  };
  switch (opcode_of(word)) {
    case Opcode::adddmareg: return a + b;
    case Opcode::subdmareg: return a - b;
    case Opcode::muldmareg: return (a & 0xffff) * (b & 0xffff);
    case Opcode::bitwopdmareg: return by_mode({a & b, a | b, a ^ b});
    case Opcode::shiftdmareg: return by_mode({a << b % 32, a >> b % 32});
    default: return by_mode({a > b, a < b, a == b});
  }
}

/// REG2FLOP.
void to_configuration(uint32_t word, const Context& context) {
  const uint32_t index = context.read(config::state_id);
  const uint32_t target = config::first_scalar_unit_word.on(context.arch()).word + bit_field(word, 12, 6);
  if (target >= config::first_global_word.on(context.arch()).word) {
    return context.warn(Diagnostic::Kind::undefined, "REG2FLOP writes beyond the scalar unit's configuration");
  }
  if (bit_field(word, 23, 22) != 0) return write_config(context.registers, index, target, gpr(context, word));
  for (uint32_t i = 0; i < 4; ++i)
    write_config(context.registers, index, (target & ~3U) + i, gpr(context, (word & ~3U) + i));
}

/// REG2FLOP's other form.
void to_address_counter(uint32_t word, const Context& context) {
  const uint32_t thread = bit_set(word, 20) ? bit_field(word, 17, 16) : context.thread_number;
  const uint32_t which = bit_field(word, 10, 9);
  if (thread == 3 || which == 3) return;
  const uint32_t byte = bit_field(word, 19, 18);
  const uint32_t shifted = gpr(context, word) >> 8 * byte;
  const std::array by_size{0U, byte == 0 ? shifted : 0, byte % 2 == 0 ? shifted & 0xffff : 0, shifted & 0xff};
  AdcChannel& channel = context.registers.threads[thread].adc[which][bit_field(word, 11, 11)];
  const uint32_t axis = bit_field(word, 7, 6);
  (bit_set(word, 8) ? channel.carriage_return : channel.value)[axis] =
      by_size[bit_field(word, 23, 22)] & AdcChannel::masks[axis];
}

/// The offset of LOADIND or STOREIND, which then takes its step.
uint32_t take_offset(uint32_t word, const Context& context) {
  const uint32_t offset = half_gpr(context, bit_field(word, 20, 14));
  set_half_gpr(context, bit_field(word, 20, 14), offset + std::array{0, 2, 4, 16}[bit_field(word, 13, 12)]);
  return offset;
}

void copy_with_l1(uint32_t word, uint32_t size_code, bool stores, const Context& context) {
  const uint32_t size = std::array{16, 4, 2, 1}[size_code];
  const uint32_t base = gpr(context, word) * 16;
  uint8_t* memory = context.in_l1((base + take_offset(word, context)) & -size, size);
  uint32_t* data = &gpr(context, word >> 6 & (size == 16 ? 0x3c : 0x3f));
  stores ? std::memcpy(memory, data, size) : std::memcpy(data, memory, size);
}

/// STOREIND's third form: four bf16 values from two registers, whose low halves are in Dst's order.
Cycles store_to_src(uint32_t word, const Context& context) {
  const int which = bit_set(word, 21) ? src_b : src_a;
  SrcBank& bank = context.registers.src[which].for_unpacker();
  if (bank.data_valid) return blocked;
  const uint32_t place = (gpr(context, word) + (take_offset(word, context) >> 4)) & 0xf'ffff;
  const uint32_t skipped_rows = which == src_a ? 4 : 0;
  if (place / 4 < skipped_rows) return memory_cycles;
  const bool absolute = which == src_a && context.read(config::src_a_set_by_address) != 0;
  SrcBank::Row& row = bank.rows[(place / 4 - skipped_rows + (absolute ? 0 : context.thread.src_row[which])) % src_rows];
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t half = half_gpr(context, (word >> 6 & 0x3c) * 2 + i);
    row[place % 4 * 4 + i] = (i % 2 == 0 ? uint32_t{held_to_bf16(half)} : half) << 16;
  }
  ++bank.version;
  return memory_cycles;
}

Cycles store_indirect(uint32_t word, const Context& context) {
  if (bit_set(word, 23)) {
    copy_with_l1(word, bit_field(word, 22, 21), true, context);
  } else if (bit_set(word, 22)) {
    const uint32_t offset = gpr(context, word) + (take_offset(word, context) >> 4);
    context.surroundings.write_register(address::local_ram + (offset & 0xf'fffc), gpr(context, word >> 6));
  } else {
    return store_to_src(word, context);
  }
  return memory_cycles;
}

using Line = std::array<uint32_t, 4>;

uint32_t add_within(uint32_t& target, uint32_t amount, uint32_t mask) {
  const uint32_t old = target;
  target = (old & ~mask) | ((old + amount) & mask);
  return old;
}

/// ATINCGETPTR: the line holds a FIFO's read and write counts.
bool step_fifo(uint32_t word, Line& line, const Context& context) {
  const uint32_t width = bit_field(word, 17, 14);
  const uint32_t which = bit_field(word, 13, 12);
  const uint32_t held = line[1] - line[0];
  const uint32_t capacity = width == 0 ? 0x8000 : 1 << (width - 1);
  if (which % 2 == 0 ? held == 0 : held != 0 && held % capacity == 0) return false;
  gpr(context, word >> 6) =
      add_within(line[which], bit_set(word, 22) ? 0 : 1 << bit_field(word, 21, 18), (1 << width) - 1);
  return true;
}

/// ATSWAP.
void write_halves(uint32_t word, Line& line, const Context& context) {
  const uint32_t data = bit_field(word, 11, 6);
  for (uint32_t i = 0; i < 8; ++i) {
    if (!bit_set(word, static_cast<int>(14 + i))) continue;
    const uint32_t value = bit_set(word, 22) && i / 2 != data % 4 ? 0 : gpr(context, (data & ~3U) + i / 2);
    const uint32_t mask = 0xffffU << 16 * (i % 2);
    line[i / 2] = (line[i / 2] & ~mask) | (value & mask);
  }
}

Cycles run_atomic(uint32_t word, const Context& context) {
  uint8_t* memory = context.in_l1(uint64_t{gpr(context, word)} * 16, 16);
  Line line;
  std::memcpy(line.data(), memory, sizeof line);
  uint32_t& chosen = line[bit_field(word, 13, 12)];
  uint32_t& data = gpr(context, word >> 6);
  switch (opcode_of(word)) {
    case Opcode::atincget: data = add_within(chosen, data, (2U << bit_field(word, 18, 14)) - 1); break;
    case Opcode::atswap: write_halves(word, line, context); break;
    case Opcode::atcas:
      if (chosen != bit_field(word, 17, 14)) return blocked;
      chosen = bit_field(word, 21, 18);
      break;
    default:
      if (!step_fifo(word, line, context)) return blocked;
  }
  std::memcpy(memory, line.data(), sizeof line);
  return memory_cycles;
}

}  // namespace

Cycles run_scalar(uint32_t word, const Context& context) {
  const uint32_t mapped = address::local_ram + 4 * bit_field(word, 17, 0);
  switch (opcode_of(word)) {
    case Opcode::setdmareg: set_half_gpr(context, bit_field(word, 6, 0), bit_field(word, 23, 8)); return 1;
    case Opcode::adddmareg:
    case Opcode::subdmareg:
    case Opcode::muldmareg:
    case Opcode::bitwopdmareg:
    case Opcode::shiftdmareg:
    case Opcode::cmpdmareg: gpr(context, word >> 12) = computed(word, context); return arithmetic_cycles;
    case Opcode::reg2flop:
      bit_set(word, 21) ? to_address_counter(word, context) : to_configuration(word, context);
      return 2;
    case Opcode::loadind: copy_with_l1(word, bit_field(word, 23, 22), false, context); return memory_cycles;
    case Opcode::storeind: return store_indirect(word, context);
    case Opcode::loadreg: gpr(context, word >> 18) = context.surroundings.read_register(mapped); return memory_cycles;
    case Opcode::storereg: context.surroundings.write_register(mapped, gpr(context, word >> 18)); return memory_cycles;
    case Opcode::atincget:
    case Opcode::atincgetptr:
    case Opcode::atswap:
    case Opcode::atcas: return run_atomic(word, context);
    default: return 1;  // DMANOP, and FLUSHDMA, which finds nothing in flight.
  }
}

}  // namespace sfpusim::tensix
