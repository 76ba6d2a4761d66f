#include "sim/riscv/rv32.hpp"

#include <bit>
#include <cstring>
#include <utility>

#include "arch/costs.hpp"
#include "arch/isa.hpp"
#include "base/error.hpp"
#include "sim/riscv/rv32_alu.hpp"

namespace sfpusim::riscv {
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

/// Cycles beyond the first for an instruction of the M extension.
int multiply_delay(uint32_t word, const ChipCosts& costs) {
  if (word >> 25 != 1) return 0;
  return (bit_field(word, 14, 12) < 4 ? costs.multiply : costs.divide) - 1;
}

enum Major : uint32_t {
  load_op = 0x03,
  fence = 0x0f,
  op_imm = 0x13,
  auipc = 0x17,
  store_op = 0x23,
  op = 0x33,
  lui = 0x37,
  branch_op = 0x63,
  jalr = 0x67,
  jal = 0x6f,
};

uint32_t i_immediate(uint32_t w) { return sign_extended(w >> 20, 12); }
uint32_t s_immediate(uint32_t w) { return sign_extended(bit_field(w, 31, 25) << 5 | bit_field(w, 11, 7), 12); }

uint32_t b_immediate(uint32_t w) {
  return sign_extended(
      (w >> 31) << 12 | bit_field(w, 7, 7) << 11 | bit_field(w, 30, 25) << 5 | bit_field(w, 11, 8) << 1, 13);
}

uint32_t j_immediate(uint32_t w) {
  return sign_extended((w >> 31) << 20 | (w & 0xf'f000) | bit_field(w, 20, 20) << 11 | bit_field(w, 30, 21) << 1, 21);
}

[[noreturn]] void fail_illegal(uint32_t word) {
  if (word == 0x0010'0073) fail(ErrorKind::input, "the kernel stops at an ebreak: a failed assertion, or a trap");
  fail(ErrorKind::input, "the RISC-V instruction {:#010x} is not in RV32IM, Zba or Zbb", word);
}

template <class T>
T legal(std::optional<T> result, uint32_t word) {
  if (!result) fail_illegal(word);
  return *result;
}

[[noreturn]] void fail_wild(std::string_view access, uint32_t address) {
  const bool overflow = address < stack_top - stack_size && address >= stack_top - 2 * stack_size;
  if (overflow) fail(ErrorKind::input, "the kernel overflows its stack");
  fail(ErrorKind::input, "the kernel {} address {:#010x}, {}", access, address,
       address >= 0xffb1'0000 ? "a hardware register that is not simulated" : "which is outside its data");
}

}  // namespace

Hart::Hart(std::vector<Segment> memory, uint32_t global_pointer, Arch arch)
    : memory_(std::move(memory)), global_pointer_(global_pointer), arch_(arch) {
  memory_.push_back({.address = stack_top - stack_size, .bytes = std::vector<uint8_t>(stack_size), .writable = true});
}

Pushes Hart::call(uint32_t entry) {
  x_ = {0, return_address, stack_top, global_pointer_};
  pc_ = entry;
  while (pc_ != return_address) {
    if (++instructions_ > max_instructions) {
      fail(ErrorKind::input, "the kernel has not returned after {} instructions: is this an endless loop?",
           max_instructions);
    }
    ++cycles_;
    const uint32_t next = execute(fetch());
    if (next != return_address && (next % 4 != 0 || locate(next, 4, &Segment::executable) == nullptr)) {
      fail(ErrorKind::input, "the kernel jumps to address {:#010x}, which is outside its code", next);
    }
    x_[0] = 0;
    pc_ = next;
  }
  pushes_.last_gap = static_cast<uint32_t>(std::exchange(cycles_, 0));
  return std::exchange(pushes_, {});
}

uint8_t* Hart::locate(uint32_t address, uint32_t size, bool Segment::*permission) {
  for (Segment& segment : memory_) {
    const uint64_t offset = address - segment.address;
    if (offset + size <= segment.bytes.size() && (permission == nullptr || segment.*permission)) {
      return &segment.bytes[offset];
    }
  }
  return nullptr;
}

uint32_t Hart::fetch() {
  const uint8_t* place = locate(pc_, 4, &Segment::executable);
  if (place == nullptr) fail(ErrorKind::input, "the entry point {:#010x} is outside the kernel's code", pc_);
  uint32_t word = 0;
  std::memcpy(&word, place, 4);
  return word;
}

uint32_t Hart::load(uint32_t address, uint32_t size) {
  uint32_t value = 0;
  if (const uint8_t* place = locate(address, size, nullptr)) {
    std::memcpy(&value, place, size);
  } else if (!is_sync_register(address)) {
    fail_wild("reads", address);
  }
  return value;
}

void Hart::store(uint32_t address, uint32_t size, uint32_t value) {
  if (size == 4 && address == instruction_buffer) {
    push(Step::Kind::instruction, value);
  } else if (size == 4 && is_seed_register(address, arch_)) {
    push(Step::Kind::seed, value);
  } else if (uint8_t* place = locate(address, size, &Segment::writable)) {
    std::memcpy(place, &value, size);
  } else if (!is_sync_register(address)) {
    fail_wild("writes to", address);
  }
}

void Hart::push(Step::Kind kind, uint32_t word) {
  if (kind == Step::Kind::instruction && find_form(opcode_of(word), arch_) == nullptr) {
    fail(ErrorKind::input, "{}{}", why_undecodable(word, arch_),
         word >> 24 == 0 ? "; SFPI compilers are known to miscompile run-time operands into such words" : "");
  }
  if (pushes_.steps.size() == max_pushes) {
    fail(ErrorKind::input, "the kernel has pushed {} instructions without returning: is this an endless loop?",
         max_pushes);
  }
  pushes_.steps.push_back({.kind = kind, .word = word, .gap = static_cast<uint32_t>(std::exchange(cycles_, 0) - 1)});
  pushes_.addresses.push_back(pc_);
}

uint32_t Hart::branch(bool taken, uint32_t target) {
  // How the cores predict is not published. Here a branch is expected to do what it did last, and a loop to go on.
  const bool backward = target <= pc_;
  const bool expected = backward || std::exchange(predictions_[pc_], taken);
  if (taken != expected) cycles_ += chip_costs(arch_).mispredict;
  return taken ? target : pc_ + 4;
}

uint32_t Hart::execute(uint32_t word) {
  const uint32_t next = pc_ + 4;
  // The encodings of compressed instructions hold Tensix instructions instead, rotated left by 2.
  if ((word & 3) != 3) {
    push(Step::Kind::instruction, std::rotr(word, 2));
    return next;
  }
  const uint32_t a = x_[bit_field(word, 19, 15)];
  const uint32_t b = x_[bit_field(word, 24, 20)];
  const uint32_t funct3 = bit_field(word, 14, 12);
  const uint32_t size = 1U << (funct3 & 3);
  uint32_t& rd = x_[bit_field(word, 11, 7)];
  switch (word & 0x7f) {
    case lui: rd = word & 0xffff'f000; break;
    case auipc: rd = pc_ + (word & 0xffff'f000); break;
    case op_imm: rd = legal(immediate_operation(word, a), word); break;
    case op:
      rd = legal(register_operation(word, a, b), word);
      cycles_ += multiply_delay(word, chip_costs(arch_));
      break;
    case load_op:
      if (funct3 == 3 || funct3 > 5) fail_illegal(word);
      rd = load(a + i_immediate(word), size);
      if (funct3 < 2) rd = sign_extended(rd, static_cast<int>(8 * size));
      break;
    case store_op:
      if (funct3 > 2) fail_illegal(word);
      store(a + s_immediate(word), size, b);
      break;
    case branch_op: return branch(legal(branch_condition(word, a, b), word), pc_ + b_immediate(word));
    case jal: rd = next; return pc_ + j_immediate(word);
    case jalr: rd = next; return (a + i_immediate(word)) & ~1U;
    case fence: break;
    default: fail_illegal(word);
  }
  return next;
}

}  // namespace sfpusim::riscv
