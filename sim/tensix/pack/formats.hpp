// What a packer does to one datum: the early conversion, ReLU, the exponent threshold and the late conversion.
//
// Between the two conversions a datum is a word with its sign on top. A float has its fields where an fp32's are, even
// if its exponent has five bits. An int16 is in the top half, and an int8 has its magnitude in the lowest byte.
#pragma once

#include <cstdint>
#include <string_view>

#include "arch/config/field.hpp"
#include "base/float_bits.hpp"
#include "sim/tensix/pack/accumulate.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix::packing {

using config::DataFormat;

constexpr bool is_block(DataFormat format) {
  return (static_cast<uint32_t>(format) & 2) != 0 && format != DataFormat::fp8 && format != DataFormat::int8;
}

/// In L1, without a shared exponent.
constexpr uint32_t datum_bits(DataFormat format) {
  const auto code = static_cast<uint32_t>(format);
  if (code % 4 == 3) return code < 8 ? 4 : 2;
  return 32 >> code % 4;
}

/// What the early conversion takes Dst to hold, and makes of it.
enum class Reading : uint8_t { word, bf16, fp16, bf16_as_fp16, int16, saturated_int8, raw_int8 };

enum class Relu : uint8_t { none, at_zero, above_threshold, up_to_threshold };

/// The part of a packer's configuration that says what becomes of each datum.
struct Conversion {
  bool from_l1 = false;
  bool wide = false;  ///< Dst is read as 32-bit rows.
  Reading reading = Reading::word;
  uint32_t kept = ~0U;  ///< The bits of a float that the early conversion leaves.
  bool rounds = false;
  bool is_unsigned = false;
  bool short_exponent = false;  ///< Between the conversions there are five bits of exponent,
  bool long_fraction = false;   ///< or more than seven of fraction.

  Relu relu = Relu::none;
  uint32_t relu_threshold = 0;
  int least_exponent = 0;
  uint16_t sampled = 0xffff;  ///< Which of every 16 datums downsampling keeps.

  DataFormat intermediate = DataFormat::fp32;
  uint32_t input_shift = 0;  ///< The input address counts 1 << this for each datum.
  DataFormat output = DataFormat::fp32;
  uint32_t output_bits = 32;
  bool e4m3 = false;
  bool compresses = false;
  L1Sum sum = L1Sum::none;

  std::string_view warning;  ///< Why a card may give other bits, if it may.
};

Conversion resolve_conversion(const Context& context, uint32_t packer);

/// The early conversion, of the element at an index that Dst::narrow or Dst::wide gave.
uint32_t datum_from_dst(const Dst& dst, uint32_t index, uint32_t column, const Conversion& how, uint32_t descale);

/// What takes its place for the `1 << input_shift` bytes at `from`.
uint32_t datum_from_l1(const uint8_t* from, const Conversion& how);

uint32_t minus_infinity(const Conversion& how);

uint32_t rectified(uint32_t datum, const Conversion& how);

/// As the histogram counts it.
constexpr int exponent_of(uint32_t datum, const Conversion& how) {
  return exponent_field(how.reading == Reading::int16 ? datum << 7 : datum);
}

/// The late conversion: the bits for L1, or for a block float the word from which its block is made.
uint32_t late_conversion(uint32_t datum, const Conversion& how);

}  // namespace sfpusim::tensix::packing
