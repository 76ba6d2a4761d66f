// RV32 code put together word by word, after the encodings in the RISC-V manual.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace sfpusim::rv32 {

enum Register : uint8_t { zero, ra, sp, t0 = 5, t1, a0 = 10, a1, a2 };

struct Code {
  std::vector<uint32_t> words;

  Code& word(uint32_t value) { return words.push_back(value), *this; }
  Code& immediate(uint32_t opcode, uint32_t funct3, Register rd, Register rs1, int32_t imm) {
    return word(static_cast<uint32_t>(imm) << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode);
  }
  Code& addi(Register rd, Register rs1, int32_t imm) { return immediate(0x13, 0, rd, rs1, imm); }
  Code& li(Register rd, uint32_t value) {
    return word(((value + 0x800) & 0xffff'f000) | rd << 7 | 0x37).addi(rd, rd, static_cast<int32_t>(value & 0xfff));
  }
  /// funct3 2 is a word, 0 a signed byte and 4 an unsigned one.
  Code& load(Register rd, uint32_t address, uint32_t funct3 = 2) {
    return li(t0, address).immediate(3, funct3, rd, t0, 0);
  }
  Code& save(Register from, uint32_t address) { return li(t0, address).word(from << 20 | t0 << 15 | 2 << 12 | 0x23); }
  Code& store(uint32_t address, uint32_t value) { return li(t1, value).save(t1, address); }
  Code& tensix(uint32_t instruction) { return word(std::rotl(instruction, 2)); }
  Code& call(uint32_t address) { return li(t0, address).immediate(0x67, 0, ra, t0, 0); }
  Code& ret() { return immediate(0x67, 0, zero, ra, 0); }
  Code& halt() { return word(0x6f); }

  /// To the word with this index. funct3 0 is beq and 1 bne.
  Code& branch(uint32_t funct3, Register a, Register b, size_t to) {
    const auto offset = static_cast<uint32_t>(4 * (to - words.size()));
    return word((offset >> 12 & 1) << 31 | (offset >> 5 & 63) << 25 | b << 20 | a << 15 | funct3 << 12 |
                (offset >> 1 & 15) << 8 | (offset >> 11 & 1) << 7 | 0x63);
  }
  Code& await(uint32_t address, uint32_t value) {
    const size_t again = li(a1, value).words.size();
    return load(a0, address).branch(1, a0, a1, again);
  }
};

}  // namespace sfpusim::rv32
