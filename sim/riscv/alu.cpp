#include "sim/riscv/alu.hpp"

#include <algorithm>
#include <bit>

namespace sfpusim::riscv {
namespace {

constexpr uint32_t code(uint32_t funct7, uint32_t funct3) { return funct7 << 3 | funct3; }

/// In 64 bits, the one signed quotient that overflows wraps as RISC-V wants.
constexpr int64_t as_signed(uint32_t value) { return static_cast<int32_t>(value); }

std::optional<int64_t> compute(uint32_t operation, uint32_t a, uint32_t b) {
  const int64_t sa = as_signed(a);
  const int64_t sb = as_signed(b);
  const int shift = static_cast<int>(b & 31);
  switch (operation) {
    case code(0x00, 0): return a + b;
    case code(0x20, 0): return a - b;
    case code(0x00, 1): return a << shift;
    case code(0x00, 2): return sa < sb ? 1 : 0;
    case code(0x00, 3): return a < b ? 1 : 0;
    case code(0x00, 4): return a ^ b;
    case code(0x00, 5): return a >> shift;
    case code(0x20, 5): return sa >> shift;
    case code(0x00, 6): return a | b;
    case code(0x00, 7): return a & b;
    // M
    case code(0x01, 0): return sa * sb;
    case code(0x01, 1): return (sa * sb) >> 32;
    case code(0x01, 2): return (sa * int64_t{b}) >> 32;
    case code(0x01, 3): return static_cast<int64_t>((uint64_t{a} * b) >> 32);
    case code(0x01, 4): return b == 0 ? -1 : sa / sb;
    case code(0x01, 5): return b == 0 ? ~0U : a / b;
    case code(0x01, 6): return b == 0 ? sa : sa % sb;
    case code(0x01, 7): return b == 0 ? a : a % b;
    // Zba
    case code(0x10, 2): return (a << 1) + b;
    case code(0x10, 4): return (a << 2) + b;
    case code(0x10, 6): return (a << 3) + b;
    // Zbb
    case code(0x20, 4): return ~(a ^ b);
    case code(0x20, 6): return a | ~b;
    case code(0x20, 7): return a & ~b;
    case code(0x05, 4): return std::min(sa, sb);
    case code(0x05, 5): return std::min(a, b);
    case code(0x05, 6): return std::max(sa, sb);
    case code(0x05, 7): return std::max(a, b);
    case code(0x30, 1): return std::rotl(a, shift);
    case code(0x30, 5): return std::rotr(a, shift);
    // From Zbkb: pack, of which zext.h is a case, and packh.
    case code(0x04, 4): return (a & 0xffff) | b << 16;
    case code(0x04, 7): return (a & 0xff) | (b & 0xff) << 8;
    default: return std::nullopt;
  }
}

std::optional<uint32_t> compute_word(uint32_t operation, uint32_t a, uint32_t b) {
  const std::optional<int64_t> result = compute(operation, a, b);
  return result ? std::optional(static_cast<uint32_t>(*result)) : std::nullopt;
}

uint32_t fill_nonzero_bytes(uint32_t value) {
  uint32_t result = 0;
  for (uint32_t byte = 0xff; byte != 0; byte <<= 8) result |= (value & byte) != 0 ? byte : 0;
  return result;
}

/// Zbb's one-operand instructions sit among the shifts, told apart by the whole immediate.
std::optional<uint32_t> unary_operation(uint32_t immediate, uint32_t funct3, uint32_t a) {
  switch (code(immediate, funct3)) {
    case code(0x600, 1): return std::countl_zero(a);
    case code(0x601, 1): return std::countr_zero(a);
    case code(0x602, 1): return std::popcount(a);
    case code(0x604, 1): return sign_extended(a, 8);
    case code(0x605, 1): return sign_extended(a, 16);
    case code(0x287, 5): return fill_nonzero_bytes(a);
    case code(0x698, 5): return (std::rotl(a, 8) & 0x00ff'00ff) | (std::rotr(a, 8) & 0xff00'ff00);
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<uint32_t> register_operation(uint32_t word, uint32_t a, uint32_t b) {
  const uint32_t funct3 = bit_field(word, 14, 12);
  return compute_word(code(word >> 25, funct3), a, b);
}

std::optional<uint32_t> immediate_operation(uint32_t word, uint32_t a) {
  const uint32_t funct3 = bit_field(word, 14, 12);
  const uint32_t immediate = word >> 20;
  if (funct3 != 1 && funct3 != 5) return compute_word(code(0, funct3), a, sign_extended(immediate, 12));
  const uint32_t funct7 = word >> 25;
  const bool is_shift = funct7 == 0 || (funct3 == 5 && (funct7 == 0x20 || funct7 == 0x30));
  return is_shift ? compute_word(code(funct7, funct3), a, immediate) : unary_operation(immediate, funct3, a);
}

std::optional<uint32_t> atomic_operation(uint32_t word, uint32_t old, uint32_t b) {
  switch (word >> 27) {
    case 0x00: return old + b;
    case 0x01: return b;
    case 0x04: return old ^ b;
    case 0x08: return old | b;
    case 0x0c: return old & b;
    case 0x10: return as_signed(old) < as_signed(b) ? old : b;
    case 0x14: return as_signed(old) > as_signed(b) ? old : b;
    case 0x18: return std::min(old, b);
    case 0x1c: return std::max(old, b);
    default: return std::nullopt;
  }
}

}  // namespace sfpusim::riscv
