// What an unpacker makes of one datum.
#pragma once

#include <cstdint>

#include "arch/config/field.hpp"

namespace sfpusim::tensix {

/// Each gives a word in the order of src.hpp. Dst takes its halfwords from that.
enum class UnpackRule : uint8_t {
  zero,
  word,  ///< All 32 bits, which only Dst can hold.
  fp32_to_tf32,
  fp32_to_bf16,
  fp32_to_fp16,
  bf16,
  fp16,
  int16,
  e5m2,
  e5m2_blackhole,
  e4m3,
  int8,
  uint8,
  bfp_b,
  bfp_a,
  bfp_a_blackhole,
  bfp4_a_blackhole_x4,
};

/// In L1. The two unassigned codes count as bytes.
constexpr uint32_t datum_bits(config::DataFormat format) {
  using enum config::DataFormat;
  switch (format) {
    case fp32:
    case tf32:
    case int32: return 32;
    case fp16:
    case bf16:
    case int16: return 16;
    case bfp4:
    case bfp4a: return 4;
    case bfp2:
    case bfp2a: return 2;
    default: return 8;
  }
}

constexpr bool shares_exponents(config::DataFormat format) {
  using enum config::DataFormat;
  return format == bfp8 || format == bfp8a || datum_bits(format) < 8;
}

/// `exponent` is a block float's shared one.
uint32_t unpack_datum(UnpackRule rule, uint32_t datum, uint32_t bits, uint32_t exponent);

}  // namespace sfpusim::tensix
