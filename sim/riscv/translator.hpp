// Keeps the host's own code for the RISC-V blocks that have run.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/riscv/host_code.hpp"

namespace sfpusim::riscv {

/// Serves all the harts that one host thread runs. They must be of one chip, with devices of one class and code and RAM
/// of the same sizes. A block compares its words as it is entered, so new code needs no invalidation. The memory that
/// it takes is bounded.
class Translator {
 public:
  /// Null on a host that is not x86-64, or that refuses to run generated code. A block is translated at about
  /// its `visits`th run, since that costs as much as interpreting it many times.
  static std::unique_ptr<Translator> create(size_t capacity = 8 << 20, uint8_t visits = 16);

  /// Runs from block to block, to the same effect as the hart's interpreter, for as long as it needs no help.
  Hart::Exit run(Hart& hart, uint32_t pc) {
    Hart::Exit exit = code_->run(hart, pc);
    while (exit.why == Hart::Exit::untranslated && link(hart, exit.pc)) exit = code_->run(hart, exit.pc);
    return exit;
  }

 private:
  struct Block {
    std::vector<uint32_t> words;
    const void* entry;
  };

  Translator(std::unique_ptr<HostCode> code, uint8_t visits);
  /// False if the block there is left to the interpreter.
  bool link(const Hart& hart, uint32_t pc);
  const void* find(const Hart& hart, uint32_t pc);

  std::unique_ptr<HostCode> code_;
  std::unordered_map<uint64_t, std::vector<Block>> blocks_;  ///< By address and first word.
  uint8_t visits_to_translate_;
  std::array<uint8_t, 1 << 14> visits_{};
};

}  // namespace sfpusim::riscv
