#include "arch/conversion.hpp"

#include <algorithm>

namespace sfpusim {
namespace {

int magnitude_bits(DType dtype) { return fraction_bits(dtype) + 1; }
uint32_t flushed_to_zero(uint32_t word) { return exponent_field(word) == 0 ? 0 : word; }
uint32_t without_nan(uint32_t word) { return is_nan_bits(word) ? word & ~fraction_mask : word; }

/// `round` makes a magnitude of a 24-bit significand that has been shifted to the block's exponent.
template <class Round>
BfpBlock encode_block(const BfpWords& words, DType dtype, Round round) {
  int exponent = 0;
  for (const uint32_t word : words) exponent = std::max(exponent, exponent_field(word));
  BfpBlock block{static_cast<uint8_t>(exponent)};
  std::ranges::transform(words, block.codes.begin(), [&](uint32_t word) {
    const uint32_t magnitude = round(significand(word) >> std::min(exponent - exponent_field(word), 31));
    return static_cast<uint8_t>(magnitude == 0 ? 0 : (word >> 31) << magnitude_bits(dtype) | magnitude);
  });
  return block;
}

uint32_t to_src(uint32_t word, const Unpacking& how) {
  if (how.dtype != DType::float32) return word;
  if (how.fp32_dest) return word & tf32_mask;
  return word & (exponent_field(word) == 0 ? sign_mask : bf16_mask);
}

}  // namespace

BfpWords decode_block(const BfpBlock& block, DType dtype) {
  const int bits = magnitude_bits(dtype);
  BfpWords words;
  std::ranges::transform(block.codes, words.begin(), [&](uint32_t code) {
    const uint32_t sign = (code >> bits) << 31;
    const uint32_t magnitude = code & ((1 << bits) - 1);
    if (magnitude == 0) return sign == 0 ? 0 : sign | exponent_mask;
    const uint32_t scale = static_cast<uint32_t>(block.exponent - 127 - fraction_bits(dtype)) << 23;
    return sign | ((bits_of(static_cast<float>(magnitude)) + scale) & ~sign_mask);
  });
  return words;
}

BfpBlock packer_block(const BfpWords& words, DType dtype) {
  return encode_block(words, dtype, [&](uint32_t aligned) {
    return std::min<uint32_t>((aligned + (1 << 16)) >> 17, 127) >> (7 - magnitude_bits(dtype));
  });
}

BfpBlock host_block(const BfpWords& words, DType dtype) {
  const int dropped = 24 - magnitude_bits(dtype);
  return encode_block(words, dtype, [&](uint32_t aligned) {
    const uint32_t nearest = (aligned + (1 << (dropped - 1)) - 1 + ((aligned >> dropped) & 1)) >> dropped;
    return std::min<uint32_t>(nearest, (1 << magnitude_bits(dtype)) - 1);
  });
}

UnpackPath copy_path(DType dtype, bool fp32_dest, bool via_src) {
  if (!fp32_dest) return UnpackPath::mova2d;
  return is_integer(dtype) || (dtype == DType::float32 && !via_src) ? UnpackPath::to_dest : UnpackPath::elwadd;
}

uint32_t unpack(uint32_t word, const Unpacking& how) {
  if (how.path == UnpackPath::to_dest || is_integer(how.dtype)) return word;
  const uint32_t src = to_src(word, how);
  if (how.path == UnpackPath::elwadd) return without_nan(flushed_to_zero(src));
  return how.path == UnpackPath::mova2d && !how.keep_denormals ? flushed_to_zero(src) : src;
}

Packing packing_for(Arch arch, DType dtype, bool fp32_dest, bool precise) {
  const DType dst = fp32_dest ? DType::float32 : DType::bfloat16;
  if (is_block_float(dtype)) return {arch, fp32_dest, precise ? dst : DType::bfloat8_b, dtype};
  return {arch, fp32_dest, dtype == DType::float32 ? dst : dtype, dtype};
}

uint32_t pack_intermediate(uint32_t word, const Packing& how) {
  if (how.intermediate == DType::uint16) return word & 0xffff;
  if (is_32_bit(how.intermediate)) return is_32_bit(how.dtype) ? word : word & bf16_mask;
  if (how.intermediate == DType::bfloat16 && packer_keeps_bf16(how.arch)) return word & bf16_mask;
  // Only from a 32-bit Dst can a denormal round up to the smallest normal value.
  const uint32_t value = without_nan(how.fp32_dest ? word : flushed_to_zero(word));
  const uint32_t last_place = 1 << (23 - fraction_bits(how.intermediate));
  return flushed_to_zero((value + last_place / 2) & ~(last_place - 1));
}

BfpWords pack(const BfpWords& row, const Packing& how) {
  BfpWords words;
  std::ranges::transform(row, words.begin(), [&](uint32_t word) { return pack_intermediate(word, how); });
  return is_block_float(how.dtype) ? decode_block(packer_block(words, how.dtype), how.dtype) : words;
}

}  // namespace sfpusim
