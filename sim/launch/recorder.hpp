// A hart that runs a kernel's functions alone, and a device that records what they push.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/program.hpp"
#include "sim/riscv/elf_file.hpp"
#include "sim/riscv/hart.hpp"

namespace sfpusim::capture {

/// What one call pushed.
struct Pushes {
  std::vector<Step> steps;
  std::vector<uint32_t> addresses;  ///< Of the code that pushed each step.
  uint32_t last_gap = 0;            ///< Cycles from the last push to the return.
};

class Recorder : riscv::Device {
 public:
  Recorder(std::vector<riscv::Segment> memory, uint32_t global_pointer, Arch arch);

  /// Runs a function with no arguments until it returns. After a failure, `pc` is where it stopped.
  Pushes call(uint32_t entry);

  [[nodiscard]] uint32_t pc() const { return hart_.pc; }

 private:
  riscv::Access load(uint32_t address, uint32_t size, uint32_t& value) override;
  riscv::Access store(uint32_t address, uint32_t size, uint32_t value) override;
  uint32_t push(std::span<const uint32_t> words) override;
  riscv::Ram code_at(uint32_t address) override;

  /// Null unless all of it is in one segment that has the permission.
  riscv::Segment* locate(uint32_t address, uint32_t size, bool riscv::Segment::*permission);
  void record(Step::Kind kind, uint32_t word);

  std::vector<riscv::Segment> memory_;
  std::vector<uint8_t> stack_;
  uint32_t global_pointer_;
  Arch arch_;
  riscv::Hart hart_;
  std::unique_ptr<riscv::DecodeCache> cache_ = std::make_unique<riscv::DecodeCache>();
  uint64_t after_last_push_ = 0;
  Pushes pushes_;
};

}  // namespace sfpusim::capture
