#include "sim/tensix/pack/formats.hpp"

#include <algorithm>
#include <cstring>

#include "arch/config/pack.hpp"
#include "arch/conversion.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::tensix::packing {
namespace {

namespace field = config::pack;
using enum DataFormat;

constexpr uint32_t six_fraction_bits = 0xfffe'0000;
constexpr uint32_t two_fraction_bits = 0xffe0'0000;
constexpr uint32_t largest_short = 0x0fff'e000;  ///< With a 5-bit exponent, which has no infinity.
constexpr uint32_t bias_difference = (127 - 15) << 23;

bool has_short_exponent(DataFormat format) {
  return format == fp16 || format == fp8 || format == bfp8a || format == bfp4a || format == bfp2a;
}
bool is_whole_number(DataFormat format) { return format == int32 || format == int16 || format == int8; }
bool is_reserved(DataFormat format) { return format > bfp2a && format < int8; }

uint32_t from_fp16(uint32_t half) { return (half & 0x8000) << 16 | (half & 0x7fff) << 13; }
uint32_t as_fp16(uint32_t datum) { return (datum >> 16 & 0x8000) | (datum >> 13 & 0x7fff); }
uint32_t zero_if_tiny(uint32_t datum) { return exponent_field(datum) == 0 ? 0 : datum; }

/// A value in the binade of 2^-15 keeps its fraction under an exponent of 0, which is not the denormal that it equals.
uint32_t shortened(uint32_t datum) {
  const uint32_t magnitude = std::max(datum & ~sign_mask, bias_difference) - bias_difference;
  return (datum & sign_mask) | std::min(magnitude & tf32_mask, largest_short);
}

/// A denormal keeps its exponent of 0, and so changes its value.
uint32_t lengthened(uint32_t datum) { return exponent_field(datum) == 0 ? datum : datum + bias_difference; }

/// Ties go away from zero.
uint32_t rounded(uint32_t datum, const Conversion& how) {
  uint32_t magnitude = (how.reading == Reading::bf16 ? zero_if_tiny(datum) : datum) & ~sign_mask;
  magnitude = std::min(magnitude, exponent_mask) + (~how.kept + 1) / 2;
  if (how.short_exponent) magnitude = std::min(magnitude, largest_short);
  return zero_if_tiny(((datum & sign_mask) | magnitude) & how.kept);
}

uint32_t saturated_int8(uint32_t word, uint32_t descale, bool is_unsigned) {
  const uint32_t magnitude = ((word & ~sign_mask) + (1U << descale) / 2) >> descale;
  if (is_unsigned) return (word & sign_mask) != 0 ? 0 : std::min(magnitude, 255U);
  return (word & sign_mask) | std::min(magnitude, 127U);
}

/// Truncates. It has no denormals, and what is too large gets all ones.
uint32_t as_e4m3(uint32_t short_datum) {
  const int exponent = exponent_field(short_datum) - (15 - 7);
  const uint32_t magnitude = exponent <= 0 ? 0 : std::min(exponent << 3 | bit_field(short_datum, 22, 20), 0x7fU);
  return (short_datum >> 24 & 0x80) | magnitude;
}

void resolve_early(Conversion& how, const Context& context) {
  const bool raw = context.read(field::reads_raw) != 0;
  const bool ten_bits = context.read(field::rounds_to_10_bits) != 0;
  const DataFormat format = how.intermediate;
  how.short_exponent = has_short_exponent(format) && !how.wide;
  how.reading = how.wide ? Reading::word : how.short_exponent ? Reading::fp16 : Reading::bf16;
  how.rounds = !raw && !is_whole_number(format) && (format != fp32 || ten_bits);
  if (format == int16) {
    how.reading = Reading::int16;
  } else if (format == int8) {
    how.reading = raw || !how.wide ? Reading::raw_int8 : Reading::saturated_int8;
  } else if (format == fp16 && ten_bits && !how.wide && context.arch() == Arch::blackhole) {
    how.reading = Reading::bf16_as_fp16;
    how.rounds = false;
  } else if (format == fp8) {
    how.kept = two_fraction_bits;
  } else if (is_block(format)) {
    how.kept = raw ? bf16_mask : six_fraction_bits;
  } else if (format == bf16 && !(ten_bits && how.output == fp16)) {
    how.kept = bf16_mask;
  } else if (how.rounds) {
    how.kept = tf32_mask;
  }
  how.long_fraction = (how.kept & ~bf16_mask) != 0;
}

L1Sum sum_for(const Conversion& how, Arch arch) {
  const bool blackhole = arch == Arch::blackhole;
  if (how.output == fp16) return L1Sum::fp16;
  if (how.output == bf16) return L1Sum::bf16;
  if (how.output == int32) return blackhole ? L1Sum::sticky_int32 : L1Sum::int32;
  if (how.output == int8 && blackhole) return how.is_unsigned ? L1Sum::uint8 : L1Sum::sticky_int8;
  return L1Sum::fp32;
}

std::string_view warning_for(const Conversion& how, const Context& context, uint32_t section) {
  const DataFormat format = how.intermediate;
  const bool integers = is_whole_number(format) || is_whole_number(how.output);
  if (is_reserved(format) || is_reserved(how.output) || datum_bits(format) < 8 || (integers && format != how.output)) {
    return "the packer has no conversion between the formats that it is set to";
  }
  if (format == int8 && !how.wide && !how.from_l1) {
    return "the packer reads 8-bit integers from a 16-bit Dst, which loses all but their signs: set fp32_dest_acc_en";
  }
  if (how.sum == L1Sum::fp32 && how.output_bits != 32) {
    return "the packer accumulates in a format that L1 cannot add, so every four bytes are added as one fp32";
  }
  if (how.relu > Relu::at_zero && (integers || (how.relu_threshold & sign_mask) != 0)) {
    return "the packer's ReLU has a threshold that is negative, or for an integer format";
  }
  if (is_block(how.output) && context.read(field::unshared_exponents, section) != 0) {
    return "Dis_shared_exp_assembler is not documented: the packer shares exponents here as usual";
  }
  if (((how.rounds || how.reading == Reading::saturated_int8) && context.read(field::stochastic_early) != 0) ||
      (is_block(how.output) && context.read(field::stochastic_late) != 0)) {
    return "the packer is set to round stochastically: it rounds to nearest here, so a card's bits may differ";
  }
  return {};
}

}  // namespace

Conversion resolve_conversion(const Context& context, uint32_t packer) {
  const uint32_t section = field::section(packer, context.arch());
  const bool forced = context.read(field::forces_format) != 0;
  Conversion how;
  how.from_l1 = (packer == 0 || context.arch() == Arch::blackhole) && context.read(field::reads_l1, section) != 0;
  how.wide = !how.from_l1 && context.read(field::reads_32_bits) != 0;
  how.is_unsigned = context.read(field::reads_unsigned) != 0;
  how.intermediate = static_cast<DataFormat>(context.read(forced ? field::forced_format : field::intermediate_format));
  how.input_shift = 2 - std::min(context.read(field::input_format, section) % 4, 2U);
  how.output = static_cast<DataFormat>(context.read(field::output_format, section));
  how.output_bits = datum_bits(how.output);
  resolve_early(how, context);

  const uint32_t threshold = context.read(field::relu_threshold);
  how.relu = static_cast<Relu>(context.read(field::relu_mode));
  how.relu_threshold = how.short_exponent ? from_fp16(threshold) : threshold << 16;
  if (context.read(field::applies_exponent_threshold, section) != 0 && !is_whole_number(how.intermediate)) {
    how.least_exponent = static_cast<int>(context.read(field::exponent_threshold, section));
  }
  if (const uint32_t mask = context.read(field::downsample_mask, section); mask != 0) how.sampled = mask;

  how.e4m3 = context.read(field::fp8_is_e4m3, field::section(packer & 2, context.arch())) != 0;
  how.compresses = context.read(field::overrides_compression) != 0
                       ? !bit_set(context.read(field::uncompressed_packers), static_cast<int>(packer))
                       : context.read(field::uncompressed, section) == 0;
  if (context.read(field::accumulates, section) != 0) how.sum = sum_for(how, context.arch());
  how.warning = warning_for(how, context, section);
  return how;
}

uint32_t datum_from_dst(const Dst& dst, uint32_t index, uint32_t column, const Conversion& how, uint32_t descale) {
  if (!dst.valid[index]) return 0;
  uint32_t datum = how.wide ? dst.word(index, column) : uint32_t{dst.rows[index][column]} << 16;
  const uint32_t held = dst.held(index, column);
  switch (how.reading) {
    case Reading::int16: return held << 16;
    case Reading::saturated_int8: return saturated_int8(datum, descale, how.is_unsigned);
    case Reading::raw_int8: return datum & (how.is_unsigned ? 0xff : sign_mask | 0x7f);
    case Reading::bf16_as_fp16: return shortened(datum);
    case Reading::fp16: datum = from_fp16((held & 0x8000) | (held & 0x1f) << 10 | bit_field(held, 14, 5)); break;
    default: break;
  }
  return how.rounds ? rounded(datum, how) : datum & how.kept;
}

uint32_t datum_from_l1(const uint8_t* from, const Conversion& how) {
  uint32_t top = 0;
  std::memcpy(&top, from, size_t{1} << how.input_shift);
  top <<= 32 - (8 << how.input_shift);
  if (how.intermediate == int8) return (top & sign_mask) | bit_field(top, 30, 24);
  // A block float's magnitude becomes a fraction, under an exponent of 0.
  const bool block_code = how.input_shift == 0 && (is_block(how.intermediate) || how.intermediate == bf16);
  if (block_code) return (top & sign_mask) | bit_field(top, 30, 24) << 16;
  if (how.short_exponent) return from_fp16(top >> 16);
  return datum_bits(how.intermediate) == 32 ? top : top & bf16_mask;
}

uint32_t minus_infinity(const Conversion& how) {
  return sign_mask | (how.short_exponent ? largest_short & how.kept : exponent_mask);
}

uint32_t rectified(uint32_t datum, const Conversion& how) {
  if (how.relu == Relu::none) return datum;
  if ((datum & sign_mask) != 0 || (how.relu == Relu::above_threshold && datum <= how.relu_threshold)) return 0;
  // The upper bound sees only ten bits of an fp32's fraction.
  return how.relu == Relu::up_to_threshold && (datum & tf32_mask) > how.relu_threshold ? how.relu_threshold : datum;
}

uint32_t late_conversion(uint32_t datum, const Conversion& how) {
  if (how.output == int8) return (datum >> 24 & 0x80) | (datum & 0xff);
  if (how.output == int16) return datum >> 16;
  if (has_short_exponent(how.output)) {
    if (!how.short_exponent) datum = shortened(datum);
  } else if (how.short_exponent) {
    datum = lengthened(datum);
  }
  // Where the fraction narrows, a denormal is flushed.
  switch (how.output) {
    case fp16: return as_fp16(datum);
    case fp8: return how.e4m3 ? as_e4m3(datum) : as_fp16(how.intermediate == fp8 ? datum : zero_if_tiny(datum)) >> 8;
    case bf16: return (how.long_fraction ? zero_if_tiny(datum) : datum) >> 16;
    case tf32: return datum & tf32_mask;
    default: return is_block(how.output) ? datum & bf16_mask : datum >> (32 - how.output_bits);
  }
}

}  // namespace sfpusim::tensix::packing
