// The registers and L1 of one core, on which a test can try a unit alone.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

struct BenchCore : Surroundings {
  struct Warning {
    Diagnostic::Kind kind;
    uint32_t pc;
    std::string message;
    uint32_t related_pc;

    bool operator==(const Warning&) const = default;
  };

  Registers registers;
  std::vector<uint8_t> l1 = std::vector<uint8_t>(1 << 20);
  std::map<uint32_t, uint32_t> mapped;
  std::vector<Warning> warnings;

  explicit BenchCore(Arch arch) { registers.arch = arch; }

  Context context(uint32_t thread = 0) { return {registers, registers.threads[thread], thread, l1, *this}; }

  /// In bank 0, or for a ThreadField in every thread.
  void set(const config::Field& field, uint32_t value, uint32_t words_on = 0) {
    const config::Location at = field.on(registers.arch);
    put(registers.config[0][at.word + words_on], at.mask, value);
  }
  void set(const config::ThreadField& field, uint32_t value, uint32_t words_on = 0) {
    const config::Location at = field.on(registers.arch);
    for (ThreadRegisters& thread : registers.threads) put(thread.config[at.word + words_on], at.mask, value);
  }

  uint32_t read_register(uint32_t address) override { return mapped[address]; }
  void write_register(uint32_t address, uint32_t value) override { mapped[address] = value; }
  void warn(Diagnostic::Kind kind, uint32_t /*thread*/, uint32_t pc, std::string_view message,
            uint32_t related_pc) override {
    warnings.push_back({kind, pc, std::string(message), related_pc});
  }

 private:
  template <class Word>
  static void put(Word& word, uint32_t mask, uint32_t value) {
    word = (word & ~mask) | (value << (std::countr_zero(mask) & 31) & mask);
  }
};

}  // namespace sfpusim::tensix
