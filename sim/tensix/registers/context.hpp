// What a unit sees while it carries out one thread's instruction.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>

#include "sim/diagnostic.hpp"
#include "sim/tensix/registers/registers.hpp"

namespace sfpusim::tensix {

/// A word on its way from a RISC-V core to a unit.
struct Pushed {
  static constexpr uint32_t longest_gap = 127;

  uint32_t word = 0;
  uint32_t pc : 24 = 0;  ///< Of the code in L1 that pushed it: for a replayed word, when it was recorded.
  uint32_t gap : 7 = 0;  ///< Cycles that the core spent on other things since the push before, up to `longest_gap`.
  bool expanded : 1 = false;  ///< A MOP or a REPLAY issued it, so the core was free to run ahead.

  /// Compilers would store each field by itself.
  static Pushed of(uint32_t word, uint32_t pc, bool expanded = false) {
    return std::bit_cast<Pushed>(word | uint64_t{pc} << 32 | uint64_t{expanded} << 63);
  }
  /// The same with this gap.
  [[nodiscard]] Pushed after(uint64_t cycles) const {
    constexpr uint64_t most = longest_gap;
    return std::bit_cast<Pushed>((std::bit_cast<uint64_t>(*this) & ~(most << 56)) | std::min(cycles, most) << 56);
  }
};

/// The cycles for which an instruction holds its unit, or `blocked`: it has changed nothing, and will be tried again.
using Cycles = int;
inline constexpr Cycles blocked = -1;

/// What a unit did with the first of some words. It has taken none if it is blocked.
struct Ran {
  uint32_t words;
  Cycles cycles;
};

/// The rest of the core round a coprocessor.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  /// The core's memory-mapped registers, such as the NoC overlay's.
  virtual uint32_t read_register(uint32_t address) = 0;
  virtual void write_register(uint32_t address, uint32_t value) = 0;

  /// Something that silicon carries on through. The core adds its own name and the source lines of the two pcs, of
  /// which the second may be 0. Repeats of a kind at one pc are only counted.
  virtual void warn(Diagnostic::Kind kind, uint32_t thread, uint32_t pc, std::string_view message,
                    uint32_t related_pc) = 0;
};

/// A unit throws Error for what no card could get past, such as an address outside L1. The core adds the place.
struct Context {
  Registers& registers;
  ThreadRegisters& thread;
  uint32_t thread_number;
  std::span<uint8_t> l1;
  Surroundings& surroundings;
  uint32_t pc = 0;

  [[nodiscard]] Arch arch() const { return registers.arch; }

  /// The bank of the shared configuration that this thread has chosen.
  [[nodiscard]] ConfigBank& bank() const { return registers.config[thread.config[0] & 1]; }

  /// `words_on` reaches the same field of a later section.
  [[nodiscard]] uint32_t read(const config::Field& field, uint32_t words_on = 0) const {
    const config::Location at = field.on(arch());
    return at.of(bank()[at.word + words_on]);
  }
  [[nodiscard]] uint32_t read(const config::ThreadField& field, uint32_t words_on = 0) const {
    const config::Location at = field.on(arch());
    return at.of(thread.config[at.word + words_on]);
  }

  /// Fails unless all of it is in L1.
  [[nodiscard]] uint8_t* in_l1(uint64_t address, uint64_t size) const {
    if (address > l1.size() || size > l1.size() - address) outside_l1(address, size);
    return l1.data() + address;
  }

  void warn(Diagnostic::Kind kind, std::string_view message) const {
    surroundings.warn(kind, thread_number, pc, message, 0);
  }

  /// Gives an unpacker's bank to the matrix unit, and moves on to the other.
  void set_data_valid(int which) const;

  /// Moves the matrix unit on to its other banks, as bit 0 (SrcA) and bit 1 (SrcB) of `flips` ask, and gives the old
  /// ones back to the unpackers unless the thread is set to keep them.
  void flip_src(uint32_t flips) const;

 private:
  [[noreturn]] void outside_l1(uint64_t address, uint64_t size) const;
};

}  // namespace sfpusim::tensix
