#include "sim/launch/recorder.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "arch/isa.hpp"
#include "base/error.hpp"

namespace sfpusim::capture {
namespace {

// The longest of tt-metal's kernels runs about 13,000 instructions a tile.
constexpr uint64_t max_instructions = 10'000'000;
constexpr size_t max_pushes = 1'000'000;

// The stack and the address that calls return to are in a range that no chip maps.
constexpr uint32_t stack_top = 0xffa0'0000;
constexpr uint32_t stack_size = 256 << 10;
constexpr uint32_t return_address = stack_top + 0x100;

constexpr uint32_t instruction_buffer = 0xffe4'0000;

/// tensix_sync() and mop_sync() write and then read these, to wait for the coprocessor.
bool is_sync_register(uint32_t address) { return address == 0xffe8'0004 || address == 0xffe8'0008; }

bool is_seed_register(uint32_t address, Arch arch) {
  return chip(arch).has_prng && address == (arch == Arch::wormhole ? 0xffef'0290 : 0xffef'02e8);
}

[[noreturn]] void fail_wild(std::string_view access, uint32_t address) {
  const bool overflow = address < stack_top - stack_size && address >= stack_top - 2 * stack_size;
  if (overflow) fail(ErrorKind::input, "the kernel overflows its stack");
  fail(ErrorKind::input, "the kernel {} address {:#010x}, {}", access, address,
       address >= 0xffb1'0000 ? "a hardware register that is not simulated" : "which is outside its data");
}

}  // namespace

using riscv::Access;
using riscv::Segment;

Recorder::Recorder(std::vector<Segment> memory, uint32_t global_pointer, Arch arch)
    : memory_(std::move(memory)),
      stack_(stack_size),
      global_pointer_(global_pointer),
      arch_(arch),
      hart_(arch, {}, {stack_.data(), stack_top - stack_size, stack_size}) {}

Pushes Recorder::call(uint32_t entry) {
  hart_.restart(entry);
  if (locate(entry, 4, &Segment::executable) == nullptr) {
    fail(ErrorKind::input, "the entry point {:#010x} is outside the kernel's code", entry);
  }
  hart_.x = {0, return_address, stack_top, global_pointer_};
  const uint64_t budget = max_instructions - std::min(hart_.instructions, max_instructions);
  if (hart_.run(*this, *cache_, budget) != riscv::Hart::Stop::blocked) {
    fail(ErrorKind::input, "the kernel has not returned after {} instructions: is this an endless loop?",
         hart_.instructions);
  }
  pushes_.last_gap = static_cast<uint32_t>(hart_.cycles() - std::exchange(after_last_push_, hart_.cycles()));
  return std::exchange(pushes_, {});
}

Segment* Recorder::locate(uint32_t address, uint32_t size, bool Segment::*permission) {
  for (Segment& segment : memory_) {
    const uint64_t offset = address - segment.address;
    if (offset + size <= segment.bytes.size() && (permission == nullptr || segment.*permission)) return &segment;
  }
  return nullptr;
}

riscv::Ram Recorder::code_at(uint32_t address) {
  if (address == return_address) return {};
  Segment* segment = locate(address, 4, &Segment::executable);
  if (segment == nullptr || (address | segment->address) % 4 != 0) {
    fail(ErrorKind::input, "the kernel jumps to address {:#010x}, which is outside its code", address);
  }
  return {segment->bytes.data(), segment->address, static_cast<uint32_t>(segment->bytes.size() & ~size_t{3})};
}

Access Recorder::load(uint32_t address, uint32_t size, uint32_t& value) {
  if (const Segment* segment = locate(address, size, nullptr)) {
    std::memcpy(&value, &segment->bytes[address - segment->address], size);
  } else if (!is_sync_register(address)) {
    fail_wild("reads", address);
  }
  return Access::passive;
}

Access Recorder::store(uint32_t address, uint32_t size, uint32_t value) {
  if (size == 4 && address == instruction_buffer) {
    record(Step::Kind::instruction, value);
  } else if (size == 4 && is_seed_register(address, arch_)) {
    record(Step::Kind::seed, value);
  } else if (Segment* segment = locate(address, size, &Segment::writable)) {
    std::memcpy(&segment->bytes[address - segment->address], &value, size);
  } else if (!is_sync_register(address)) {
    fail_wild("writes to", address);
  }
  return Access::active;
}

// One at a time, so that the hart's pc is that of a word that is refused.
uint32_t Recorder::push(std::span<const uint32_t> words) {
  record(Step::Kind::instruction, std::rotr(words[0], 2));
  return 1;
}

void Recorder::record(Step::Kind kind, uint32_t word) {
  if (kind == Step::Kind::instruction && find_form(opcode_of(word), arch_) == nullptr) {
    fail(ErrorKind::input, "{}{}", why_undecodable(word, arch_),
         word >> 24 == 0 ? "; SFPI compilers are known to miscompile run-time operands into such words" : "");
  }
  if (pushes_.steps.size() == max_pushes) {
    fail(ErrorKind::input, "the kernel has pushed {} instructions without returning: is this an endless loop?",
         max_pushes);
  }
  const uint64_t gap = hart_.cycles() - std::exchange(after_last_push_, hart_.cycles() + 1);
  pushes_.steps.push_back({.kind = kind, .word = word, .gap = static_cast<uint32_t>(gap)});
  pushes_.addresses.push_back(hart_.pc);
}

}  // namespace sfpusim::capture
