#include "sim/tensix/pack/accumulate.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/float_bits.hpp"

namespace sfpusim::tensix::packing {
namespace {

uint32_t sum_fp32(uint32_t old, uint32_t datum) {
  const auto normal = [](uint32_t word) { return exponent_field(word) == 0 ? word & sign_mask : word; };
  const uint32_t sum = bits_of(float_of(normal(old)) + float_of(normal(datum)));
  return is_nan_bits(sum) ? 0x7fc0'0000 : normal(sum);
}

/// A 16-bit float without denormals, whose top exponent is an ordinary one. Its bias is left in the value.
template <int fraction>
struct Half {
  static constexpr int dropped = 52 - fraction;
  static constexpr int64_t bias = int64_t{1023} << fraction;

  static double value(uint32_t half) {
    const int64_t field = half & 0x7fff;
    const double magnitude = field >> fraction == 0 ? 0 : std::bit_cast<double>((field + bias) << dropped);
    return (half & 0x8000) != 0 ? -magnitude : magnitude;
  }

  /// The exponent and fraction, to nearest-even and without bounds.
  static int64_t magnitude(double value) {
    const auto bits = std::bit_cast<int64_t>(std::abs(value));
    return ((bits + (int64_t{1} << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped) - bias;
  }
};

uint32_t sum_bf16(uint32_t old, uint32_t datum) {
  constexpr uint32_t infinity = 0x7f80;
  if ((datum & 0x7fff) == infinity) return old == (datum ^ 0x8000) ? 0x7fc0 : datum;
  if ((old & 0x7fff) >= infinity) return (old & 0x8000) | infinity;
  const double sum = Half<7>::value(old) + Half<7>::value(datum);
  const uint32_t sign = std::signbit(sum) ? 0x8000 : 0;
  return std::abs(sum) < 2 ? sign : sign | std::min<int64_t>(Half<7>::magnitude(sum), infinity);
}

/// The adder takes an exponent that has gone below zero for one that has overflowed.
uint32_t sum_fp16(uint32_t old, uint32_t datum) {
  constexpr uint32_t largest = 0x7fff;
  const double sum = Half<10>::value(old) + Half<10>::value(datum);
  const uint32_t sign = std::signbit(sum) ? 0x8000 : 0;
  if (sum == 0) return (old & largest) >> 10 >= 30 ? largest : sign;
  if (std::abs(sum) < 2) return std::abs(sum) < 1 ? sign | largest : sign;
  return sign | std::min<int64_t>(Half<10>::magnitude(sum), largest);
}

template <uint32_t sign, bool sticky>
uint32_t sum_signed(uint32_t old, uint32_t datum) {
  constexpr uint32_t largest = sign - 1;
  if (sticky && (datum & largest) == largest) return datum;
  if (sticky && (old & largest) == largest) return old;
  const auto value = [](uint32_t word) { return int64_t{word & largest} * ((word & sign) != 0 ? -1 : 1); };
  const int64_t sum = value(old) + value(datum);
  // Wormhole's saturation misses the one sum that fits in two's complement but has no magnitude.
  if (!sticky && sum == -int64_t{sign}) return 0;
  return (sum < 0 ? sign : 0) | std::min<int64_t>(std::abs(sum), largest);
}

uint32_t sum_uint8(uint32_t old, uint32_t datum) { return std::min(old + datum, 255U); }

template <class Element, uint32_t (*sum)(uint32_t, uint32_t)>
void add_each(std::span<const uint8_t> bytes, uint8_t* l1) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(Element)) {
    Element old = 0;
    Element datum = 0;
    std::memcpy(&old, l1 + at, sizeof old);
    std::memcpy(&datum, &bytes[at], sizeof datum);
    old = sum(old, datum);
    std::memcpy(l1 + at, &old, sizeof old);
  }
}

}  // namespace

void accumulate(L1Sum sum, std::span<const uint8_t> bytes, uint8_t* l1) {
  switch (sum) {
    case L1Sum::none: std::ranges::copy(bytes, l1); break;
    case L1Sum::fp32: return add_each<uint32_t, sum_fp32>(bytes, l1);
    case L1Sum::bf16: return add_each<uint16_t, sum_bf16>(bytes, l1);
    case L1Sum::fp16: return add_each<uint16_t, sum_fp16>(bytes, l1);
    case L1Sum::int32: return add_each<uint32_t, sum_signed<sign_mask, false>>(bytes, l1);
    case L1Sum::sticky_int32: return add_each<uint32_t, sum_signed<sign_mask, true>>(bytes, l1);
    case L1Sum::sticky_int8: return add_each<uint8_t, sum_signed<0x80, true>>(bytes, l1);
    case L1Sum::uint8: return add_each<uint8_t, sum_uint8>(bytes, l1);
  }
}

}  // namespace sfpusim::tensix::packing
