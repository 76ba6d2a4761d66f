// The math thread's RISC-V core: RV32IM with Zba and Zbb, and Tensix instructions inline in its code.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/program.hpp"
#include "sim/riscv/elf_file.hpp"

namespace sfpusim::riscv {

/// What one call pushed.
struct Pushes {
  std::vector<Step> steps;
  std::vector<uint32_t> addresses;  ///< Of the code that pushed each step.
  uint32_t last_gap = 0;            ///< Cycles from the last push to the return.
};

class Hart {
 public:
  Hart(std::vector<Segment> memory, uint32_t global_pointer, Arch arch);

  /// Runs a function with no arguments until it returns. After a failure, `pc` is where it stopped.
  Pushes call(uint32_t entry);

  [[nodiscard]] uint32_t pc() const { return pc_; }

 private:
  /// Null unless all of it is in one segment that has the permission.
  uint8_t* locate(uint32_t address, uint32_t size, bool Segment::*permission);
  uint32_t fetch();
  uint32_t load(uint32_t address, uint32_t size);
  void store(uint32_t address, uint32_t size, uint32_t value);
  void push(Step::Kind kind, uint32_t word);
  /// Gives the address of the next instruction.
  uint32_t execute(uint32_t word);
  uint32_t branch(bool taken, uint32_t target);

  std::vector<Segment> memory_;
  uint32_t global_pointer_;
  Arch arch_;
  std::array<uint32_t, 32> x_{};
  uint32_t pc_ = 0;
  uint64_t cycles_ = 0;  ///< Since the last push, the running instruction included.
  uint64_t instructions_ = 0;
  std::unordered_map<uint32_t, bool> predictions_;
  Pushes pushes_;
};

}  // namespace sfpusim::riscv
