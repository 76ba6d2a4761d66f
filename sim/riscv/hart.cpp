#include "sim/riscv/hart.hpp"

#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "sim/riscv/alu.hpp"

namespace sfpusim::riscv {
namespace {

constexpr int a0 = 10;

[[noreturn]] void fail_illegal(uint32_t word) {
  if (word == 0x0010'0073) fail(ErrorKind::input, "the kernel stops at an ebreak: a failed assertion, or a trap");
  fail(ErrorKind::input, "the RISC-V instruction {:#010x} is not in RV32IM, Zba or Zbb", word);
}

template <class T>
T read_as(const uint8_t* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

}  // namespace

// The hardware rounds an unaligned address down.

template <class T>
inline bool Hart::load(Device& device, const Decoded& in) {
  const uint32_t address = x[in.rs1] + in.imm;
  uint32_t value = 0;
  if (const uint8_t* place = ram_at(address & -sizeof(T))) {
    value = read_as<std::make_unsigned_t<T>>(place);
  } else if (const Access access = device.load(address, sizeof(T), value); access != Access::passive) {
    idle_.changed_something();
    if (access == Access::blocked) return false;
  }
  idle_.loaded(address, sizeof(T), value);
  x[in.rd] = static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): lb extends the sign.
  return true;
}

template <class T>
inline bool Hart::store(Device& device, const Decoded& in) {
  const uint32_t address = x[in.rs1] + in.imm;
  const auto value = static_cast<T>(x[in.rs2]);
  if (uint8_t* place = ram_at(address & -sizeof(T))) {
    if (read_as<T>(place) != value) idle_.changed_something();
    idle_.loaded(address, sizeof(T), value);  // The loop would undo another's write here.
    std::memcpy(place, &value, sizeof value);
    return true;
  }
  const Access access = device.store(address, sizeof(T), value);
  if (access != Access::passive) idle_.changed_something();
  return access != Access::blocked;
}

void Hart::run_atomic(const Decoded& in) {
  const uint32_t address = x[in.rs1] & ~3U;
  uint8_t* place = ram_at(address);
  if (place == nullptr) fail(ErrorKind::input, "an atomic instruction reaches {:#010x}, which is not RAM", address);
  const auto old = read_as<uint32_t>(place);
  const uint32_t value = atomic_operation(in.word, old, x[in.rs2]).value_or(old);
  if (value != old) idle_.changed_something();
  idle_.loaded(address, 4, old);
  std::memcpy(place, &value, sizeof value);
  x[in.rd] = old;
}

void Hart::access_csr(Device& device, const Decoded& in) {
  uint32_t* csr = device.csr(in.imm);
  if (csr == nullptr) fail_illegal(in.word);
  const uint32_t operand = bit_set(in.word, 14) ? in.rs1 : x[in.rs1];
  const uint32_t old = *csr;
  *csr = std::array{old, operand, old | operand, old & ~operand}[bit_field(in.word, 13, 12)];
  x[in.rd] = old;
  idle_.changed_something();
}

inline uint32_t Hart::push(Device& device) {
  const auto* words = reinterpret_cast<const uint32_t*>(code_.at(pc));
  const uint32_t most = std::min((code_.size - (pc - code_.base)) / 4, 64U);
  uint32_t count = 1;
  while (count < most && (words[count] & 3) != 3) ++count;
  idle_.changed_something();
  return device.push({words, count});
}

// How the cores predict is not published. Here a branch is expected to do what it did last, and a loop to go on.
inline uint32_t Hart::mispredict(bool taken, uint32_t offset) {
  bool expected = true;
  if (static_cast<int32_t>(offset) > 0) {
    auto last = last_taken_[pc / 4 % last_taken_.size()];
    expected = last;
    last = taken;
  }
  return taken == expected ? 0 : costs_->mispredict.value;
}

inline void Hart::note_jump(const Decoded& in, uint32_t target) {
  if (call_.in_kernel) {
    call_.in_kernel = target != call_.returns_to;
  } else if (in.rd != discarded) {
    const bool by_pointer = in.kind == Kind::jalr;
    call_ = {x, pc + 4, by_pointer ? target : call_.entry, by_pointer, call_.kernels + (by_pointer ? 1 : 0)};
  }
}

Hart::Stop Hart::run(Device& device, DecodeCache& cache, uint64_t budget) {
  using enum Kind;
  const uint64_t limit = instructions + budget;
  idle_.changed_something();
  for (uint32_t next = pc;;) {
    if (!code_.holds(next) || next % 4 != 0) [[unlikely]] {
      code_ = device.code_at(next);
      if (!code_.holds(next)) return pc = next, Stop::blocked;
    }
    pc = next;
    next += 4;
    const Decoded& in = cache.find(pc, read_as<uint32_t>(code_.at(pc)));
    const uint32_t a = x[in.rs1];
    const uint32_t b = x[in.rs2];
    const auto branch = [&](bool taken) {
      cycles += mispredict(taken, in.imm);
      if (taken) next = pc + in.imm;
    };
    const auto jump = [&](uint32_t target) {
      note_jump(in, target);
      x[in.rd] = std::exchange(next, target);
    };
    bool done = true;
    switch (in.kind) {
      case tensix: {
        const uint32_t pushed = push(device);
        if (pushed == 0) return Stop::blocked;
        next = pc + 4 * pushed;
        cycles += pushed;
        instructions += pushed;
        continue;
      }
      case illegal: fail_illegal(in.word);
      case nop: break;
      case lui: x[in.rd] = in.imm; break;
      case auipc: x[in.rd] = pc + in.imm; break;

      case addi: x[in.rd] = a + in.imm; break;
      case andi: x[in.rd] = a & in.imm; break;
      case ori: x[in.rd] = a | in.imm; break;
      case slli: x[in.rd] = a << in.rs2; break;
      case srli: x[in.rd] = a >> in.rs2; break;
      case other_immediate: x[in.rd] = immediate_operation(in.word, a).value_or(0); break;

      case add: x[in.rd] = a + b; break;
      case sub: x[in.rd] = a - b; break;
      case bit_and: x[in.rd] = a & b; break;
      case bit_or: x[in.rd] = a | b; break;
      case multiply:
      case divide: cycles += (in.kind == multiply ? costs_->multiply : costs_->divide) - 1; [[fallthrough]];
      case other_register: x[in.rd] = register_operation(in.word, a, b).value_or(0); break;

      case lb: done = load<int8_t>(device, in); break;
      case lh: done = load<int16_t>(device, in); break;
      case lw: done = load<uint32_t>(device, in); break;
      case lbu: done = load<uint8_t>(device, in); break;
      case lhu: done = load<uint16_t>(device, in); break;
      case sb: done = store<uint8_t>(device, in); break;
      case sh: done = store<uint16_t>(device, in); break;
      case sw: done = store<uint32_t>(device, in); break;
      case atomic: run_atomic(in); break;
      case csr: access_csr(device, in); break;

      case beq: branch(a == b); break;
      case bne: branch(a != b); break;
      case blt: branch(static_cast<int32_t>(a) < static_cast<int32_t>(b)); break;
      case bge: branch(static_cast<int32_t>(a) >= static_cast<int32_t>(b)); break;
      case bltu: branch(a < b); break;
      case bgeu: branch(a >= b); break;
      case jal: jump(pc + in.imm); break;
      case jalr: jump((a + in.imm) & ~1U); break;
    }
    if (!done) return Stop::blocked;
    ++cycles;
    ++instructions;
    if (next > pc || !code_.holds(next)) continue;
    if (idle_.is_idle_at(next, x)) return pc = next, Stop::parked;
    if (instructions >= limit) return pc = next, Stop::budget;
  }
}

void Hart::restart(uint32_t start, bool as_kernel) {
  x = {};
  pc = start;
  call_.entry = start;
  call_.in_kernel = as_kernel;
  call_.kernels += as_kernel ? 1 : 0;
}

bool Hart::is_woken(Device& device) const {
  for (const Watch& watch : idle_.watches()) {
    uint32_t value = 0;
    if (const uint8_t* place = ram_at(watch.address & ~3U)) {
      const uint32_t word = read_as<uint32_t>(place) >> 8 * (watch.address & -watch.size & 3);
      value = watch.size == 4 ? word : word & ((1U << 8 * watch.size) - 1);
    } else if (device.load(watch.address, watch.size, value) != Access::passive) {
      return true;
    }
    if (value != watch.value) return true;
  }
  return false;
}

void Hart::abandon_kernel() {
  x = call_.x;
  x[a0] = 0;
  pc = call_.returns_to;
  call_.in_kernel = false;
}

}  // namespace sfpusim::riscv
