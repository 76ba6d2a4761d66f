#include "sim/tensix/unpack/datum.hpp"

#include <bit>

#include "arch/conversion.hpp"
#include "sim/tensix/registers/dst.hpp"

namespace sfpusim::tensix {
namespace {

constexpr uint32_t fp16_in_src(uint32_t half) { return (half & 0x8000) << 16 | (half & 0x7fff) << 13; }

/// It truncates and saturates, and an exponent field that comes to zero keeps its mantissa.
uint32_t fp16_of_fp32(uint32_t word) {
  const uint32_t sign = word >> 16 & 0x8000;
  const int exponent = exponent_field(word) - 112;
  if (exponent < 0) return sign;
  return sign | (exponent > 31 ? 0x7fff : exponent << 10 | (word >> 13 & 0x3ff));
}

uint32_t fp16_of_e4m3(uint32_t byte) {
  const uint32_t magnitude = byte & 0x7f;
  const uint32_t rebiased = magnitude < 8 ? magnitude : magnitude + (8 << 3);
  return (byte & 0x80) << 8 | rebiased << 7 | (magnitude == 0x7f ? 0x7f : 0);
}

/// The exponent is a dummy, which marks the value as other than zero.
uint32_t fp16_of_integer(uint32_t sign, uint32_t magnitude) {
  return sign << 8 | (magnitude != 0 ? 16 << 10 : 0) | magnitude;
}

/// `code` is a sign and seven bits. The exponent wraps round in its field, and -0 has the largest one.
uint32_t normalized_code(uint32_t code, uint32_t exponent, uint32_t largest_exponent) {
  const uint32_t sign = code >> 7 << 31;
  const auto magnitude = static_cast<uint8_t>(code << 1);
  if (magnitude == 0) return sign == 0 ? 0 : sign | largest_exponent << 23;
  const int zeros = std::countl_zero(magnitude);
  return sign | ((exponent - zeros) & largest_exponent) << 23 | (magnitude << zeros & 0x7e) << 16;
}

/// Blackhole gives -0, and the largest magnitude at the largest exponent, a mantissa of ones.
uint32_t blackhole_code(uint32_t code, uint32_t bits, uint32_t exponent, uint32_t ones) {
  const bool largest = exponent == 31 && ((code | 0xff >> bits) & 0x7f) == 0x7f;
  return code == 0x80 || largest ? fp16_in_src((code & 0x80) << 8 | ones) : normalized_code(code, exponent, 31);
}

}  // namespace

uint32_t unpack_datum(UnpackRule rule, uint32_t datum, uint32_t bits, uint32_t exponent) {
  const uint32_t top_byte = datum << (32 - bits) >> 24;
  switch (rule) {
    case UnpackRule::zero: break;
    case UnpackRule::word: return datum;
    case UnpackRule::fp32_to_tf32: return unpack(datum, {DType::float32, UnpackPath::src, true});
    case UnpackRule::fp32_to_bf16: return unpack(datum, {DType::float32, UnpackPath::src, false});
    case UnpackRule::fp32_to_fp16: return fp16_in_src(fp16_of_fp32(datum));
    case UnpackRule::bf16: return datum << 16;
    case UnpackRule::fp16: return fp16_in_src(datum);
    case UnpackRule::int16: return uint32_t{held_to_bf16(datum)} << 16;
    case UnpackRule::e5m2: return fp16_in_src(datum << 8);
    case UnpackRule::e5m2_blackhole: return fp16_in_src(datum << 8 | ((datum & 0x7f) == 0x7f ? 0xff : 0));
    case UnpackRule::e4m3: return fp16_in_src(fp16_of_e4m3(datum));
    case UnpackRule::int8: return fp16_in_src(fp16_of_integer(datum & 0x80, datum & 0x7f));
    case UnpackRule::uint8: return fp16_in_src(fp16_of_integer(0, datum));
    case UnpackRule::bfp_b: return normalized_code(top_byte, exponent, 255);
    case UnpackRule::bfp_a: return normalized_code(top_byte, exponent, 31);
    case UnpackRule::bfp_a_blackhole: return blackhole_code(top_byte, bits, exponent, 0x7fff);
    case UnpackRule::bfp4_a_blackhole_x4: return blackhole_code(top_byte, bits, exponent, 0x7f80);
  }
  return 0;
}

}  // namespace sfpusim::tensix
