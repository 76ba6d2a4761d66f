// The arithmetic of RV32IM, Zba and Zbb.
#pragma once

#include <cstdint>
#include <optional>

namespace sfpusim::riscv {

constexpr uint32_t bit_field(uint32_t word, int high, int low) { return (word >> low) & ((2U << (high - low)) - 1); }

constexpr uint32_t sign_extended(uint32_t value, int bits) {
  return static_cast<uint32_t>(static_cast<int32_t>(value << (32 - bits)) >> (32 - bits));
}

/// The result of an OP instruction on rs1 and rs2, or nothing if the word is none.
std::optional<uint32_t> register_operation(uint32_t word, uint32_t a, uint32_t b);

/// The same for OP-IMM.
std::optional<uint32_t> immediate_operation(uint32_t word, uint32_t a);

/// Whether a BRANCH instruction is taken.
std::optional<bool> branch_condition(uint32_t word, uint32_t a, uint32_t b);

}  // namespace sfpusim::riscv
