// The arithmetic of RV32IM, Zba and Zbb.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bit_field.hpp"

namespace sfpusim::riscv {

/// The result of an OP instruction on rs1 and rs2, or nothing if the word is none.
std::optional<uint32_t> register_operation(uint32_t word, uint32_t a, uint32_t b);

/// The same for OP-IMM.
std::optional<uint32_t> immediate_operation(uint32_t word, uint32_t a);

/// Whether a BRANCH instruction is taken.
std::optional<bool> branch_condition(uint32_t word, uint32_t a, uint32_t b);

}  // namespace sfpusim::riscv
