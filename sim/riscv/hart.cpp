#include "sim/riscv/hart.hpp"

#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "sim/riscv/alu.hpp"
#include "sim/riscv/translator.hpp"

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

void Hart::run_atomic(const Decoded& in) {
  const uint32_t address = x[in.rs1] & ~3U;
  uint8_t* place = ram_at(address);
  if (place == nullptr) fail(ErrorKind::input, "an atomic instruction reaches {:#010x}, which is not RAM", address);
  const auto old = read_as<uint32_t>(place);
  const uint32_t value = atomic_operation(in.word, old, x[in.rs2]).value_or(old);
  if (value != old) idle_.changed_something();
  idle_.loaded({address, 4, old, place});
  std::memcpy(place, &value, sizeof value);
  x[in.rd] = old;
}

void Hart::access_csr(const Decoded& in) {
  uint32_t* csr = device_->csr(in.imm);
  if (csr == nullptr) fail_illegal(in.word);
  const uint32_t operand = bit_set(in.word, 14) ? in.rs1 : x[in.rs1];
  const uint32_t old = *csr;
  *csr = std::array{old, operand, old | operand, old & ~operand}[bit_field(in.word, 13, 12)];
  x[in.rd] = old;
  idle_.changed_something();
}

inline uint32_t Hart::push() {
  const auto* words = reinterpret_cast<const uint32_t*>(code_.at(pc));
  const uint32_t most = std::min((code_.size - (pc - code_.base)) / 4, longest_push);
  uint32_t count = 1;
  while (count < most && (words[count] & 3) != 3) ++count;
  idle_.changed_something();
  return device_->push({words, count});
}

// How the cores predict is not published. Here a branch is expected to do what it did last, and a loop to go on.
inline bool Hart::is_predicted(uint32_t at, bool taken, uint32_t offset) {
  if (static_cast<int32_t>(offset) <= 0) return taken;
  uint8_t& last = last_taken_[at / 32 % last_taken_.size()];
  if (bit_set(last, at / 4 % 8) == taken) return true;
  last ^= 1 << at / 4 % 8;
  return false;
}

inline void Hart::set_in_kernel(bool in_kernel) {
  kernel_cycles_ = kernel_cycles() - (in_kernel ? cycles() : 0);
  call_.in_kernel = in_kernel;
  find_loadable();
}

void Hart::note_jump(uint32_t word, uint32_t target) {
  if (call_.in_kernel) {
    if (target == call_.returns_to) set_in_kernel(false);
  } else if (bit_field(word, 11, 7) != 0) {
    const bool by_pointer = !bit_set(word, 3);
    call_ = {x, pc + 4, by_pointer ? target : call_.entry, false, call_.kernels + (by_pointer ? 1 : 0)};
    set_in_kernel(by_pointer);
  }
}

// The pc lives in a local variable. It and the count of instructions are brought up to date only for a device to see.
Hart::Exit Hart::interpret(DecodeCache& cache) {
  using enum Kind;
  constexpr Exit blocked{0, Exit::blocked};
  uint32_t at = pc;
  uint32_t target = 0;
  const Ram code = code_;
  const auto catch_up = [&]() __attribute__((always_inline)) { instructions += (at - std::exchange(pc, at)) / 4; };
  const auto is_done = [&](Access access) {
    if (access != Access::passive) idle_.changed_something();
    return access != Access::blocked;
  };
  for (;; at += 4) {
    if (!code.holds(at)) [[unlikely]] {
      target = at;
      at -= 4;
      break;
    }
    const Decoded& in = cache.find(at, read_as<uint32_t>(code.at(at)));
    const uint32_t a = x[in.rs1];

    // The hardware rounds an unaligned address down. Each of these three says whether to go straight on.
    const auto loads = [&]<class T>(T) __attribute__((always_inline)) {
      const uint8_t* place = ram_at((a + in.imm) & -sizeof(T), loadable_);
      if (place == nullptr) return catch_up(), is_done(load<T>(a + in.imm, in.rd));
      idle_.loaded({a + in.imm, sizeof(T), read_as<std::make_unsigned_t<T>>(place), place});
      x[in.rd] = read_as<T>(place);  // NOLINT(bugprone-signed-char-misuse)
      return true;
    };
    const auto stores = [&]<class T>(T value) __attribute__((always_inline)) {
      uint8_t* place = ram_at((a + in.imm) & -sizeof(T), storable_);
      if (place == nullptr) return catch_up(), is_done(store<T>(a + in.imm, value));
      // A loop that stores what is there already would still undo another's write, so that place is watched too.
      read_as<T>(place) == value ? idle_.loaded({a + in.imm, sizeof(T), value, place}) : idle_.changed_something();
      std::memcpy(place, &value, sizeof value);
      return true;
    };
    const auto falls_through = [&](bool taken) __attribute__((always_inline)) {
      if (!is_predicted(at, taken, in.imm)) stalls += costs_->mispredict;
      target = at + in.imm;
      return !taken;
    };
    const auto b = [&] { return x[in.rs2]; };
    switch (in.kind) {
      case tensix: {
        catch_up();
        const uint32_t pushed = push();
        if (pushed == 0) return blocked;
        at += 4 * (pushed - 1);
        continue;
      }
      case illegal: catch_up(), fail_illegal(in.word);
      case nop: continue;
      case lui: x[in.rd] = in.imm; continue;
      case auipc: x[in.rd] = at + in.imm; continue;

      case addi: x[in.rd] = a + in.imm; continue;
      case andi: x[in.rd] = a & in.imm; continue;
      case ori: x[in.rd] = a | in.imm; continue;
      case slli: x[in.rd] = a << in.rs2; continue;
      case srli: x[in.rd] = a >> in.rs2; continue;
      case other_immediate: x[in.rd] = immediate_operation(in.word, a).value_or(0); continue;

      case add: x[in.rd] = a + b(); continue;
      case sub: x[in.rd] = a - b(); continue;
      case bit_and: x[in.rd] = a & b(); continue;
      case bit_or: x[in.rd] = a | b(); continue;
      case multiply:
      case divide: stalls += (in.kind == multiply ? costs_->multiply : costs_->divide) - 1; [[fallthrough]];
      case other_register: x[in.rd] = register_operation(in.word, a, b()).value_or(0); continue;
      case atomic: catch_up(), run_atomic(in); continue;
      case csr:
        catch_up(), access_csr(in);
        continue;

        // clang-format off
      case lb: if (loads(int8_t{})) continue; return blocked;
      case lh: if (loads(int16_t{})) continue; return blocked;
      case lw: if (loads(uint32_t{})) continue; return blocked;
      case lbu: if (loads(uint8_t{})) continue; return blocked;
      case lhu: if (loads(uint16_t{})) continue; return blocked;
      case sb: if (stores(static_cast<uint8_t>(b()))) continue; return blocked;
      case sh: if (stores(static_cast<uint16_t>(b()))) continue; return blocked;
      case sw: if (stores(b())) continue; return blocked;

      case beq: if (falls_through(a == b())) continue; break;
      case bne: if (falls_through(a != b())) continue; break;
      case blt: if (falls_through(static_cast<int32_t>(a) < static_cast<int32_t>(b()))) continue; break;
      case bge: if (falls_through(static_cast<int32_t>(a) >= static_cast<int32_t>(b()))) continue; break;
      case bltu: if (falls_through(a < b())) continue; break;
      case bgeu: if (falls_through(a >= b())) continue; break;
      // clang-format on
      case jal:
      case jalr:
        target = in.kind == jal ? at + in.imm : (a + in.imm) & ~1U;
        catch_up(), note_jump(in.word, target);
        x[in.rd] = at + 4;
        break;
      default: __builtin_unreachable();
    }
    break;
  }
  catch_up();
  ++instructions;
  return {target, target <= at && code.holds(target) ? Exit::backward : Exit::onward};
}

Hart::Stop Hart::run(Device& device, DecodeCache& cache, uint64_t budget, Translator* translator) {
  device_ = &device;
  limit_ = instructions + budget;
  idle_.changed_something();
  for (uint32_t target = pc;;) {
    if (!code_.holds(target) || target % 4 != 0) [[unlikely]] {
      code_ = device.code_at(target);
      if (!code_.holds(target)) return pc = target, Stop::blocked;
    }
    Exit exit{target, Exit::untranslated};
    if (translator != nullptr && !idle_.is_watching()) exit = translator->run(*this, target);
    if (exit.why == Exit::untranslated) pc = exit.pc, exit = interpret(cache);
    if (exit.why == Exit::blocked) {
      if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
      return Stop::blocked;
    }
    target = exit.pc;
    if (exit.why == Exit::onward) continue;
    if (idle_.is_idle_at(target, x)) return pc = target, Stop::parked;
    if (instructions >= limit_) return pc = target, Stop::budget;
  }
}

void Hart::restart(uint32_t start, bool as_kernel) {
  x = {};
  pc = start;
  call_.entry = start;
  set_in_kernel(as_kernel);
  call_.kernels += as_kernel ? 1 : 0;
}

bool Hart::has_changed(const Watch& watch, Device& device) {
  uint32_t value = 0;
  return device.load(watch.address, watch.size, value) != Access::passive || value != watch.value;
}

void Hart::abandon_kernel() {
  x = call_.x;
  x[a0] = 0;
  pc = call_.returns_to;
  set_in_kernel(false);
}

}  // namespace sfpusim::riscv
