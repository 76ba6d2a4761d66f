#include "sim/riscv/decode.hpp"

#include "sim/riscv/alu.hpp"

namespace sfpusim::riscv {
namespace {

uint32_t s_immediate(uint32_t w) { return sign_extended(bit_field(w, 31, 25) << 5 | bit_field(w, 11, 7), 12); }

uint32_t b_immediate(uint32_t w) {
  return sign_extended(
      (w >> 31) << 12 | bit_field(w, 7, 7) << 11 | bit_field(w, 30, 25) << 5 | bit_field(w, 11, 8) << 1, 13);
}

uint32_t j_immediate(uint32_t w) {
  return sign_extended((w >> 31) << 20 | (w & 0xf'f000) | bit_field(w, 20, 20) << 11 | bit_field(w, 30, 21) << 1, 21);
}

Kind immediate_kind(uint32_t word, uint32_t funct3) {
  using enum Kind;
  if (!immediate_operation(word, 0)) return illegal;
  if (funct3 == 1 || funct3 == 5) return word >> 25 != 0 ? other_immediate : funct3 == 1 ? slli : srli;
  if (funct3 >= 6) return funct3 == 6 ? ori : andi;
  return funct3 == 0 ? addi : other_immediate;
}

Kind register_kind(uint32_t word, uint32_t funct3) {
  using enum Kind;
  if (!register_operation(word, 0, 0)) return illegal;
  if (word >> 25 == 1) return funct3 < 4 ? multiply : divide;
  if (funct3 == 0) return word >> 25 == 0 ? add : sub;
  if (word >> 25 == 0 && funct3 >= 6) return funct3 == 6 ? bit_or : bit_and;
  return other_register;
}

}  // namespace

Decoded decode(uint32_t word) {
  using enum Kind;
  const uint32_t funct3 = bit_field(word, 14, 12);
  const auto as = [&](Kind kind, uint32_t imm = 0) {
    const uint32_t rd = bit_field(word, 11, 7);
    return Decoded{word,
                   imm,
                   kind,
                   static_cast<uint8_t>(rd == 0 ? discarded : rd),
                   static_cast<uint8_t>(bit_field(word, 19, 15)),
                   static_cast<uint8_t>(bit_field(word, 24, 20))};
  };
  const uint32_t imm = sign_extended(word >> 20, 12);
  if ((word & 3) != 3) return as(tensix);
  switch (word & 0x7f) {
    case 0x03: return as(std::array{lb, lh, lw, illegal, lbu, lhu, illegal, illegal}[funct3], imm);
    case 0x0f: return as(nop);  // A fence.
    case 0x13: return as(immediate_kind(word, funct3), imm);
    case 0x17: return as(auipc, word & 0xffff'f000);
    case 0x23: return as(funct3 < 3 ? std::array{sb, sh, sw}[funct3] : illegal, s_immediate(word));
    case 0x2f: return as(funct3 == 2 && atomic_operation(word, 0, 0) ? atomic : illegal);
    case 0x33: return as(register_kind(word, funct3));
    case 0x37: return as(lui, word & 0xffff'f000);
    case 0x63: return as(std::array{beq, bne, illegal, illegal, blt, bge, bltu, bgeu}[funct3], b_immediate(word));
    case 0x67: return as(jalr, imm);
    case 0x6f: return as(jal, j_immediate(word));
    case 0x73: return as(funct3 % 4 != 0 ? csr : illegal, word >> 20);
    default: return as(illegal);
  }
}

}  // namespace sfpusim::riscv
