#include "sim/tensix/thread/sync.hpp"

#include <fmt/core.h>

#include <bit>

#include "arch/address_map.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::tensix {
namespace {

constexpr uint32_t blocks_everything = 0x1ff;

/// The bits of a wait's block mask that hold up a unit's instructions.
uint32_t blocking_bits(TensixUnit unit) {
  switch (unit) {
    case TensixUnit::miscellaneous: return 0x001;
    case TensixUnit::sync: return 0x002;
    case TensixUnit::packer: return 0x005;
    case TensixUnit::unpacker: return 0x009;
    case TensixUnit::mover: return 0x011;
    case TensixUnit::scalar: return 0x021;
    case TensixUnit::matrix: return 0x040;
    case TensixUnit::configuration: return 0x080;
    case TensixUnit::vector: return 0x100;
    default: return 0;
  }
}

// Each of these gives the conditions of a wait that are not met yet, a bit each.

/// Bits 0 to 7 are semaphores that are at 0, and bits 8 to 15 those at their maximum.
uint32_t unmet_semaphores(uint32_t wait, const Registers& registers) {
  uint32_t unmet = 0;
  for (uint32_t chosen = bit_field(wait, 9, 2); chosen != 0; chosen &= chosen - 1) {
    const int i = std::countr_zero(chosen);
    const Semaphore& semaphore = registers.semaphores[i];
    if (bit_set(wait, 0) && semaphore.value == 0) unmet |= 1 << i;
    if (bit_set(wait, 1) && semaphore.value >= semaphore.max) unmet |= 0x100 << i;
  }
  return unmet;
}

/// A unit has finished an instruction by the time that it takes the next, so only the Src banks are ever waited for.
uint32_t unmet_banks(uint32_t wait, Registers& registers) {
  uint32_t unmet = 0;
  for (const int which : {src_a, src_b}) {
    if (registers.src[which].for_unpacker().data_valid) unmet |= 1 << which;
    if (!registers.src[which].for_matrix_unit().data_valid) unmet |= 4 << which;
  }
  return unmet & wait >> (registers.arch == Arch::blackhole ? 5 : 8);
}

uint32_t unmet_stream(uint32_t wait, const Context& context) {
  const bool counts_messages = bit_set(wait, 3);
  const uint32_t stream = context.read(config::sync_stream, wait % 4);
  const uint32_t target = context.read(counts_messages ? config::stream_wait_messages : config::stream_wait_phase)
                              << 10 |
                          bit_field(wait, 13, 4);
  const uint32_t index = counts_messages ? address::blackhole_stream_messages : address::blackhole_stream_phase;
  return context.surroundings.read_register(address::stream_register(stream, index)) < target ? 1 : 0;
}

uint32_t unmet(uint32_t wait, const Context& context) {
  switch (opcode_of(wait)) {
    case Opcode::semwait: return unmet_semaphores(wait, context.registers);
    case Opcode::stallwait: return unmet_banks(wait, context.registers);
    default: return unmet_stream(wait, context);
  }
}

template <class Change>
Cycles each_semaphore(uint32_t word, Registers& registers, Change change) {
  for (uint32_t chosen = bit_field(word, 9, 2); chosen != 0; chosen &= chosen - 1) {
    change(registers.semaphores[std::countr_zero(chosen)]);
  }
  return 1;
}

/// There is no mutex 1, and asking for one that does not exist waits for ever.
Cycles use_mutex(uint32_t word, const Context& context) {
  const uint32_t index = word & 0xffff;
  if (index == 1 || index >= context.registers.mutexes.size()) return blocked;
  uint32_t& holder = context.registers.mutexes[index];
  const uint32_t own = context.thread_number + 1;
  if (opcode_of(word) == Opcode::atrelm) {
    if (holder == own) holder = 0;
    return 1;
  }
  if (holder != 0 && holder != own) return blocked;
  holder = own;
  return 1;
}

}  // namespace

bool WaitGate::holds(uint32_t word, TensixUnit unit, const Context& context) {
  if (unmet(wait_, context) == 0) wait_ = 0;
  if (is_open()) return false;
  const uint32_t given = bit_field(wait_, 23, 15);
  const uint32_t mask = given != 0 ? given : blocking_bits(TensixUnit::matrix);
  return (mask & blocking_bits(unit)) != 0 || mask == blocks_everything || opcode_of(word) == Opcode::stallwait;
}

void WaitGate::latch(uint32_t wait, const Context& context) { wait_ = unmet(wait, context) != 0 ? wait : 0; }

std::string WaitGate::awaited(const Context& context) const {
  const int first = std::countr_zero(unmet(wait_, context));
  if (opcode_of(wait_) == Opcode::semwait) {
    return fmt::format("Tensix semaphore {} to {}", first % 8, first < 8 ? "rise above 0" : "fall below its maximum");
  }
  if (opcode_of(wait_) != Opcode::stallwait) return "a NoC overlay stream";
  return fmt::format("Src{} to be {}", "AB"[first % 2], first < 2 ? "released by the matrix unit" : "filled");
}

Cycles synchronise(uint32_t word, WaitGate& gate, const Context& context) {
  switch (opcode_of(word)) {
    case Opcode::seminit:
      return each_semaphore(word, context.registers, [&](Semaphore& s) {
        s = {bit_field(word, 19, 16), bit_field(word, 23, 20)};
      });
    case Opcode::sempost: return each_semaphore(word, context.registers, [](Semaphore& s) { s.post(); });
    case Opcode::semget: return each_semaphore(word, context.registers, [](Semaphore& s) { s.get(); });
    case Opcode::atgetm:
    case Opcode::atrelm: return use_mutex(word, context);
    default: gate.latch(word, context); return 1;
  }
}

}  // namespace sfpusim::tensix
