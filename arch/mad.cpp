#include "arch/mad.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "arch/format.hpp"

namespace sfpusim {
namespace {

constexpr int adder_fraction_bits = 26;

uint32_t flushed(uint32_t x) { return exponent_field(x) == 0 ? x & sign_mask : x; }
bool is_zero(uint32_t x) { return exponent_field(x) == 0; }
bool is_infinite(uint32_t x) { return (x & ~sign_mask) == exponent_mask; }
int product_exponent(uint32_t a, uint32_t b) { return exponent_field(a) + exponent_field(b) - 127; }

/// Drops low bits, and sets the lowest that remains if any was set. A term that is shifted right out leaves no trace.
int64_t jam(int64_t magnitude, int places) {
  const int64_t kept = places < 63 ? magnitude >> places : 0;
  return kept != 0 && kept << places != magnitude ? kept | 1 : kept;
}

/// Rounds `sum`, which counts units of 2^-26 at the biased exponent `scale`, to fp32.
uint32_t rounded(int64_t sum, int scale, Arch arch) {
  if (sum == 0) return 0;
  const uint32_t sign = sum < 0 ? sign_mask : 0;
  auto magnitude = static_cast<uint32_t>(std::abs(sum));
  const int leading = 31 - std::countl_zero(magnitude);
  const int exponent = scale + leading - adder_fraction_bits;
  // Wormhole loses a sticky bit when the sum carries two places.
  if (arch == Arch::wormhole && exponent == scale + 2) magnitude &= ~2U;

  const uint32_t normalised = magnitude << (31 - leading);
  if (exponent <= 0) {
    if (arch == Arch::blackhole) return normalised >> 8 == 0xff'ffff ? sign | smallest_normal_bits : sign;
    return exponent == 0 && normalised >> 7 == 0x1ff'ffff ? sign | smallest_normal_bits : 0;
  }
  const uint32_t nearest_even = (normalised >> 8) + ((normalised & 0xff) + (normalised >> 8 & 1) > 0x80 ? 1 : 0);
  return sign | std::min((static_cast<uint32_t>(exponent - 1) << 23) + nearest_even, exponent_mask);
}

/// The rules for finite inputs, with an exponent of 255 taken as any other and the product's capped there.
uint32_t ordinary(uint32_t a, uint32_t b, uint32_t c, Arch arch) {
  const uint32_t product_sign = (a ^ b) & sign_mask;
  const int exponent = std::min(product_exponent(a, b), 255);
  if (is_zero(a) || is_zero(b) || exponent < 0) {
    if (!is_zero(c)) return c;
    return arch == Arch::blackhole ? product_sign & c : 0;
  }
  const int scale = std::max(exponent, exponent_field(c));
  const int64_t product = jam(jam(significand(a) * significand(b), 46 - adder_fraction_bits), scale - exponent);
  const int64_t addend = jam(significand(c) << (adder_fraction_bits - 23), scale - exponent_field(c));
  return rounded((product_sign != 0 ? -product : product) + ((c & sign_mask) != 0 ? -addend : addend), scale, arch);
}

uint32_t nan_result(uint32_t sign, uint32_t a, uint32_t b, uint32_t c, Arch arch) {
  if (arch == Arch::blackhole) return canonical_nan;
  const uint32_t leak = ordinary(a, b, c, arch);
  return sign | wormhole_nan | (exponent_field(leak) == 255 ? 0 : leak & fraction_mask);
}

}  // namespace

uint32_t mad(uint32_t a, uint32_t b, uint32_t c, Arch arch) {
  if (arch == Arch::grayskull) return grayskull_mad(a, b, c, 0);

  const uint32_t product_sign = (a ^ b) & sign_mask;
  const bool infinite_factor = is_infinite(a) || is_infinite(b);
  const bool overflows = product_exponent(a, b) >= 255;
  const bool opposed = is_infinite(c) && (c & sign_mask) != product_sign;
  if (is_nan_bits(a) || is_nan_bits(b) || (infinite_factor && (is_zero(a) || is_zero(b) || opposed))) {
    return nan_result(product_sign, a, b, c, arch);
  }
  if (is_nan_bits(c)) return nan_result(c & sign_mask, a, b, c, arch);
  if (opposed && overflows && arch == Arch::wormhole) return nan_result(product_sign, a, b, c, arch);
  if (is_infinite(c)) return c;
  if (infinite_factor || overflows) return product_sign | exponent_mask;
  return ordinary(a, b, c, arch);
}

// The vendor's emulator computes in fp32 and truncates. What the chip does about rounding and specials is unknown.
uint32_t grayskull_mad(uint32_t a, uint32_t b, uint32_t c, float offset) {
  if (is_zero(a) && is_zero(b) && is_zero(c) && offset == 0) return grayskull_zero_sum;
  const float sum = float_of(flushed(a)) * float_of(flushed(b)) + float_of(flushed(c)) + offset;
  return std::isnan(sum) ? canonical_nan : flushed(bits_of(sum)) & grayskull_mask;
}

}  // namespace sfpusim
