// The fields of an IEEE fp32.
#pragma once

#include <bit>
#include <cstdint>

namespace sfpusim {

inline constexpr uint32_t sign_mask = 0x8000'0000;
inline constexpr uint32_t exponent_mask = 0x7f80'0000;
inline constexpr uint32_t fraction_mask = 0x007f'ffff;
inline constexpr uint32_t bf16_mask = 0xffff'0000;
inline constexpr uint32_t smallest_normal_bits = 0x0080'0000;

constexpr uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
constexpr float float_of(uint32_t bits) { return std::bit_cast<float>(bits); }
constexpr int exponent_field(uint32_t bits) { return static_cast<int>((bits >> 23) & 0xff); }

/// 24 bits with the hidden one, or zero where the exponent field is.
constexpr int64_t significand(uint32_t bits) {
  return exponent_field(bits) == 0 ? 0 : (bits & fraction_mask) | smallest_normal_bits;
}

constexpr bool is_nan_bits(uint32_t bits) { return (bits & ~sign_mask) > exponent_mask; }

}  // namespace sfpusim
