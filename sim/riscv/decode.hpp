// RV32 words, taken apart once.
#pragma once

#include <array>
#include <cstdint>

namespace sfpusim::riscv {

/// The instructions that kernels spend their time in have a name here. The others are left to alu.hpp.
enum class Kind : uint8_t {
  tensix,  ///< The encodings of compressed instructions hold Tensix instructions instead.
  illegal,
  nop,
  lui,
  auipc,
  addi,
  andi,
  ori,
  slli,
  srli,
  other_immediate,
  add,
  sub,
  bit_and,
  bit_or,
  multiply,
  divide,
  other_register,
  lb,
  lh,
  lw,
  lbu,
  lhu,
  sb,
  sh,
  sw,
  beq,
  bne,
  blt,
  bge,
  bltu,
  bgeu,
  jal,
  jalr,
  atomic,
  csr,
};

/// Writes to x0 go to this register, which nothing reads.
inline constexpr uint8_t discarded = 32;

struct alignas(16) Decoded {
  uint32_t word = 0;
  uint32_t imm = 0;
  Kind kind = Kind::tensix;
  uint8_t rd = discarded;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
};

Decoded decode(uint32_t word);

/// Serves all the harts that one host thread runs. Each use compares the word, so new code needs no invalidation.
class DecodeCache {
 public:
  const Decoded& find(uint32_t pc, uint32_t word) {
    // An instruction RAM high in the address space is kept clear of the code at the start of L1.
    Decoded& entry = entries_[((pc >> 2) ^ (pc >> 31 << 14)) % entries_.size()];
    if (entry.word != word) [[unlikely]] {
      entry = decode(word);
    }
    return entry;
  }

 private:
  std::array<Decoded, 1 << 15> entries_{};
};

}  // namespace sfpusim::riscv
