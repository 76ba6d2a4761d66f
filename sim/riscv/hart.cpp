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

template <class T>
bool Hart::load(Device& device, const Decoded& in, uint32_t address) {
  uint32_t value = 0;
  const Access access = device.load(address, sizeof(T), value);
  if (access != Access::passive) idle_.changed_something();
  if (access == Access::blocked) return false;
  idle_.loaded(address, sizeof(T), value);
  x[in.rd] = static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): lb extends the sign.
  return true;
}

template <class T>
bool Hart::store(Device& device, uint32_t address, T value) {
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
  const uint32_t most = std::min((code_.size - (pc - code_.base)) / 4, longest_push);
  uint32_t count = 1;
  while (count < most && (words[count] & 3) != 3) ++count;
  idle_.changed_something();
  return device.push({words, count});
}

// How the cores predict is not published. Here a branch is expected to do what it did last, and a loop to go on.
inline bool Hart::is_predicted(uint32_t at, bool taken, uint32_t offset) {
  if (static_cast<int32_t>(offset) <= 0) return taken;
  auto last = last_taken_[at / 4 % last_taken_.size()];
  if (last == taken) return true;
  last = taken;
  return false;
}

inline void Hart::set_in_kernel(bool in_kernel) {
  kernel_cycles_ = kernel_cycles() - (in_kernel ? cycles : 0);
  call_.in_kernel = in_kernel;
}

inline void Hart::note_jump(const Decoded& in, uint32_t at, uint32_t target) {
  if (call_.in_kernel) {
    if (target == call_.returns_to) set_in_kernel(false);
  } else if (in.rd != discarded) {
    const bool by_pointer = in.kind == Kind::jalr;
    call_ = {x, at + 4, by_pointer ? target : call_.entry, false, call_.kernels + (by_pointer ? 1 : 0)};
    set_in_kernel(by_pointer);
  }
}

// Between two jumps, the pc and the counters live in local variables, and are written back only for a device to see.
Hart::Stop Hart::run(Device& device, DecodeCache& cache, uint64_t budget) {
  using enum Kind;
  const uint64_t limit = instructions + budget;
  idle_.changed_something();
  for (uint32_t target = pc;;) {
    if (!code_.holds(target) || target % 4 != 0) [[unlikely]] {
      code_ = device.code_at(target);
      if (!code_.holds(target)) return pc = target, Stop::blocked;
    }
    pc = target;
    uint32_t at = target;
    const Ram code = code_;
    const auto catch_up = [&] {
      const uint32_t count = (at - std::exchange(pc, at)) / 4;
      cycles += count;
      instructions += count;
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
        if (place == nullptr) return catch_up(), load<T>(device, in, a + in.imm);
        idle_.loaded(a + in.imm, sizeof(T), read_as<std::make_unsigned_t<T>>(place));
        x[in.rd] = read_as<T>(place);  // NOLINT(bugprone-signed-char-misuse)
        return true;
      };
      const auto stores = [&]<class T>(T value) __attribute__((always_inline)) {
        uint8_t* place = ram_at((a + in.imm) & -sizeof(T), storable_);
        if (place == nullptr) return catch_up(), store(device, a + in.imm, value);
        // A loop that stores what is there already would still undo another's write, so that place is watched too.
        read_as<T>(place) == value ? idle_.loaded(a + in.imm, sizeof(T), value) : idle_.changed_something();
        std::memcpy(place, &value, sizeof value);
        return true;
      };
      const auto falls_through = [&](bool taken) {
        if (!is_predicted(at, taken, in.imm)) cycles += costs_->mispredict;
        target = at + in.imm;
        return !taken;
      };
      const auto b = [&] { return x[in.rs2]; };
      switch (in.kind) {
        case tensix: {
          catch_up();
          const uint32_t pushed = push(device);
          if (pushed == 0) return Stop::blocked;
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
        case divide: cycles += (in.kind == multiply ? costs_->multiply : costs_->divide) - 1; [[fallthrough]];
        case other_register: x[in.rd] = register_operation(in.word, a, b()).value_or(0); continue;
        case atomic: catch_up(), run_atomic(in); continue;
        case csr: catch_up(), access_csr(device, in); continue;

        // clang-format off
        case lb: if (loads(int8_t{})) continue; return Stop::blocked;
        case lh: if (loads(int16_t{})) continue; return Stop::blocked;
        case lw: if (loads(uint32_t{})) continue; return Stop::blocked;
        case lbu: if (loads(uint8_t{})) continue; return Stop::blocked;
        case lhu: if (loads(uint16_t{})) continue; return Stop::blocked;
        case sb: if (stores(static_cast<uint8_t>(b()))) continue; return Stop::blocked;
        case sh: if (stores(static_cast<uint16_t>(b()))) continue; return Stop::blocked;
        case sw: if (stores(b())) continue; return Stop::blocked;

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
          note_jump(in, at, target);
          x[in.rd] = at + 4;
          break;
        default: __builtin_unreachable();
      }
      break;
    }
    catch_up();
    ++cycles;
    ++instructions;
    if (target > at || !code.holds(target)) continue;
    if (idle_.is_idle_at(target, x)) return pc = target, Stop::parked;
    if (instructions >= limit) return pc = target, Stop::budget;
  }
}

void Hart::restart(uint32_t start, bool as_kernel) {
  x = {};
  pc = start;
  call_.entry = start;
  set_in_kernel(as_kernel);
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
  set_in_kernel(false);
}

}  // namespace sfpusim::riscv
