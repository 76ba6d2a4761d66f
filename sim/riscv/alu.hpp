// The arithmetic of RV32IM, Zba, Zbb and Zaamo.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bit_field.hpp"

namespace sfpusim::riscv {

/// The result of an OP instruction on rs1 and rs2, or nothing if the word is none.
std::optional<uint32_t> register_operation(uint32_t word, uint32_t a, uint32_t b);

/// The same for OP-IMM.
std::optional<uint32_t> immediate_operation(uint32_t word, uint32_t a);

/// What an AMO instruction leaves in memory.
std::optional<uint32_t> atomic_operation(uint32_t word, uint32_t old, uint32_t b);

}  // namespace sfpusim::riscv
