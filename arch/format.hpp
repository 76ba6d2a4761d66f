// Number formats.
//
// Everywhere outside the engine an element is one 32-bit word: a float of any dtype as its fp32 bits (bf16 in the top
// half, a block float as the bf16 value that it unpacks to), an integer as itself.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/float_bits.hpp"

namespace sfpusim {

/// The formats of tensors in L1, under ttnn's names.
enum class DType : uint8_t { bfloat16, float32, bfloat8_b, bfloat4_b, int32, uint32, uint16 };

/// What Dst holds. fp32 and int32 are its 32-bit view; fp16 and uint16 words use their low half.
enum class DstFormat : uint8_t { bf16, fp16, uint16, fp32, int32 };

/// The value is the number of ELWMUL phases.
enum class Fidelity : uint8_t { lofi = 1, hifi2, hifi3, hifi4 };

std::string_view name(DType dtype);
std::string_view name(DstFormat format);
std::string_view name(Fidelity fidelity);
DType parse_dtype(std::string_view text);
DstFormat parse_dst_format(std::string_view text);
Fidelity parse_fidelity(std::string_view text);

constexpr bool is_integer(DType d) { return d == DType::int32 || d == DType::uint32 || d == DType::uint16; }
constexpr bool is_block_float(DType d) { return d == DType::bfloat8_b || d == DType::bfloat4_b; }
constexpr bool is_32_bit(DType d) { return d == DType::float32 || d == DType::int32 || d == DType::uint32; }
constexpr bool is_32_bit(DstFormat f) { return f == DstFormat::fp32 || f == DstFormat::int32; }

/// Fraction bits of a float dtype; for a block float, those of the block's largest element.
constexpr int fraction_bits(DType d) {
  switch (d) {
    case DType::float32: return 23;
    case DType::bfloat8_b: return 6;
    case DType::bfloat4_b: return 2;
    default: return 7;
  }
}

/// PyTorch's cast to bfloat16: nearest-even, keeping denormals and -0. A NaN stays a NaN.
constexpr uint32_t round_to_bf16(uint32_t bits) {
  if (is_nan_bits(bits)) return (bits & 0x007f'0000) != 0 ? bits & bf16_mask : (bits & bf16_mask) | 0x0040'0000;
  return (bits + 0x7fff + ((bits >> 16) & 1)) & bf16_mask;
}

/// The number that a word of this dtype stands for.
constexpr double value_of(uint32_t word, DType d) {
  if (d == DType::int32) return static_cast<int32_t>(word);
  if (is_integer(d)) return word;
  return float_of(word);
}

/// `value` rounded once, nearest-even, to the dtype's precision, with IEEE overflow and denormals.
/// For an integer dtype it is the nearest integer in range.
double round_to(double value, DType dtype);

/// The unit of a ULP error: the gap from |round_to(value)| up to the next value, or down from the largest finite one.
double spacing(double value, DType dtype);

}  // namespace sfpusim
