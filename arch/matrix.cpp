#include "arch/matrix.hpp"

#include <algorithm>
#include <cstdlib>

namespace sfpusim {
namespace {

int32_t signed_as(uint32_t word, uint32_t magnitude) {
  return (word & sign_mask) != 0 ? -static_cast<int32_t>(magnitude) : static_cast<int32_t>(magnitude);
}

int32_t int8_value(uint32_t word, uint32_t bits, bool keeps_denormal = false) {
  return exponent_field(word) == 0 && !keeps_denormal ? 0 : signed_as(word, word >> 13 & bits);
}

/// The top two bits of SrcA's magnitude are in no phase.
int32_t int8_product(uint32_t a, uint32_t b, uint32_t phase, bool keeps_denormal_b = false) {
  return int8_value(a, (phase & 1) != 0 ? 0x1f : 0xe0) *
         int8_value(b, (phase & 2) != 0 ? 0x00f : 0x3f0, keeps_denormal_b);
}

uint32_t saturated_int32(int64_t term, uint32_t dst) {
  const int64_t total = term + signed_as(dst, dst & ~sign_mask);
  return (total < 0 ? sign_mask : 0) | static_cast<uint32_t>(std::min<int64_t>(std::abs(total), ~sign_mask));
}

int operand_bias(const MatrixMode& mode) { return mode.operands == MatrixOperands::tf32 ? 127 : 15; }
int dst_bias(const MatrixMode& mode) { return mode.dst == DstFormat::fp16 ? 15 : 127; }

/// From the exponent of a product to Dst's.
int rebias(const MatrixMode& mode) { return dst_bias(mode) - 2 * operand_bias(mode); }

// GMPOOL compares integers: a sign, nine bits of exponent that have two biases, and ten of fraction.

int32_t pool_key_of_src(uint32_t a, uint32_t scale, const MatrixMode& mode) {
  if (exponent_field(scale) == 0) return -0x7'ffff;
  if (mode.operands == MatrixOperands::int8) return int8_value(a, 0x3ff);
  return exponent_field(a) == 0 ? 0 : signed_as(a, (a >> 13 & 0x3'ffff) + (exponent_field(scale) << 10));
}

int32_t pool_key_of_dst(uint32_t word, const MatrixMode& mode) {
  if (mode.dst == DstFormat::int32) return signed_as(word, word & 0x7'ffff);
  return signed_as(word, (word >> 13 & (mode.dst == DstFormat::bf16 ? 0x3'fff8 : 0x3'ffff)) + (dst_bias(mode) << 10));
}

/// An exponent out of range wraps.
uint32_t dst_of_pool_key(int32_t key, const MatrixMode& mode) {
  const uint32_t sign = key < 0 ? sign_mask : 0;
  const auto magnitude = static_cast<uint32_t>(std::abs(key));
  if (mode.dst == DstFormat::int32) return sign | (magnitude & 0x1fff);
  if (magnitude >> 10 == 0) return 0;
  const uint32_t kept = mode.dst == DstFormat::fp16 ? 0x7fff : mode.dst == DstFormat::bf16 ? 0x3'fff8 : 0x3'ffff;
  return sign | ((magnitude - (dst_bias(mode) << 10)) & kept) << 13;
}

}  // namespace

adder::Merged matrix_element(FpuOp op, uint32_t a, uint32_t b, uint32_t dst, const MatrixMode& mode) {
  if (op == FpuOp::sub) b ^= sign_mask;
  if (mode.operands == MatrixOperands::int8) {
    return {saturated_int32(op == FpuOp::mul ? int8_product(a, b, mode.phase, mode.keeps_denormals)
                                             : int8_value(a, 0x3ff) + int8_value(b, 0x3ff, mode.keeps_denormals),
                            dst)};
  }
  const MultiplyPhase& phase = multiply_phases.at(mode.phase);
  adder::Term term;
  if (op == FpuOp::mul) {
    term = adder::products({&a, 1}, {&b, 1}, phase, mode.keeps_denormals).scaled(rebias(mode));
  } else {
    // Each operand goes through the multiplier with a one, so a later phase scales the sum as it would a product.
    term = adder::sum(a, b, mode.keeps_denormals);
    term.exponent = std::max(0, term.exponent + (term.exponent == 0 ? 0 : operand_bias(mode)) + rebias(mode));
    if (mode.phase != 0) term = term.scaled(-phase.exponent_drop);
  }
  return adder::merge({term}, dst, mode.dst, mode.arch);
}

adder::Merged matrix_dot(const MatrixLine& a, const MatrixLine& b, uint32_t dst, const MatrixMode& mode) {
  if (mode.operands == MatrixOperands::int8) {
    int32_t total = 0;
    for (size_t k = 0; k < a.size(); ++k) total += int8_product(a[k], b[k], mode.phase);
    return {saturated_int32(total, dst)};
  }
  const auto group = [&](size_t first) {
    return adder::products({&a[first], 8}, {&b[first], 8}, multiply_phases.at(mode.phase)).scaled(rebias(mode));
  };
  return adder::merge({group(0), group(8)}, dst, mode.dst, mode.arch);
}

ColumnMaximum matrix_maximum(const MatrixLine& a, const MatrixLine& b, ColumnMaximum old, const MatrixMode& mode) {
  const uint32_t count = next_pool_count(old.index);
  uint32_t winner = old.index & 0xff;
  int32_t largest = pool_key_of_dst(old.word, mode);
  // The later of two equal rows wins, in this order. Only the first eight have an index, and it is scrambled.
  for (const uint32_t row : {4, 5, 6, 7, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15}) {
    const int32_t key = pool_key_of_src(a[row], b[row], mode);
    if (key < largest) continue;
    largest = key;
    if (row < 8) winner = count >> 4 | (row % 3 * 3 + row / 3);
  }
  return {dst_of_pool_key(largest, mode), count | winner};
}

}  // namespace sfpusim
