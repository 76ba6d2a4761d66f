// What instructions would give, for those who try them out on a copy of a hart's registers.
#pragma once

#include <cstring>

#include "sim/riscv/alu.hpp"
#include "sim/riscv/bus.hpp"
#include "sim/riscv/decode.hpp"

namespace sfpusim::riscv {

inline uint32_t word_in(const Ram& ram, uint32_t address) {
  uint32_t word = 0;
  std::memcpy(&word, ram.at(address & ~3U), sizeof word);
  return word;
}

inline uint32_t loaded_part(Kind kind, uint32_t address, uint32_t word) {
  if (kind == Kind::lw) return word;
  const int bits = kind == Kind::lb || kind == Kind::lbu ? 8 : 16;
  const uint32_t part = word >> 8 * (address % 4) & ((1U << bits) - 1);
  return kind == Kind::lb || kind == Kind::lh ? sign_extended(part, bits) : part;
}

/// Of an OP or OP-IMM instruction.
inline uint32_t result_of(const Decoded& in, uint32_t a, uint32_t b) {
  return (in.kind < Kind::add ? immediate_operation(in.word, a) : register_operation(in.word, a, b)).value_or(0);
}

}  // namespace sfpusim::riscv
