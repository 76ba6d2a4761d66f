#include "arch/adder.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace sfpusim::adder {
namespace {

/// The adder is as wide as fp32. This many of its bits lie below an operand's last place.
constexpr int extra_bits = 13;

int64_t shift_ties_up(int64_t value, int places) { return (((value * 2) >> std::min(places, 62)) + 1) >> 1; }

int64_t shift_ties_away(int64_t value, int places) {
  return value < 0 ? -shift_ties_up(-value, places) : shift_ties_up(value, places);
}

int64_t operand_significand(uint32_t word) { return ((word & fraction_mask) | smallest_normal_bits) >> extra_bits; }
int64_t with_sign_of(uint32_t word, int64_t magnitude) { return (word & sign_mask) != 0 ? -magnitude : magnitude; }

uint32_t to_dst(Term sum, DstFormat format, Arch arch) {
  if (sum.units == 0 || sum.exponent == 0) return 0;
  const auto width = [](int64_t value) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(value))); };
  const int precision = format == DstFormat::fp32 ? 24 : format == DstFormat::fp16 ? 11 : 8;
  int64_t magnitude = std::abs(sum.units);
  const int dropped = std::max(0, width(magnitude) - precision);
  magnitude = shift_ties_away(magnitude, dropped) << dropped;

  const int exponent = sum.exponent + width(magnitude) - 24;
  if (exponent <= 0) return 0;
  const uint32_t sign = sum.units < 0 ? sign_mask : 0;
  const auto fraction = static_cast<uint32_t>((magnitude << 24) >> width(magnitude)) & fraction_mask;
  if (format == DstFormat::fp16 && exponent >= 32) return sign | 0x0fff'e000;
  if (exponent >= 255) return sign | exponent_mask | (fpu_overflow_keeps_fraction(arch) ? fraction : 0);
  return sign | static_cast<uint32_t>(exponent) << 23 | fraction;
}

}  // namespace

Term sum(uint32_t a, uint32_t b, bool keeps_denormal_b) {
  const int exponent = std::max(exponent_field(a), exponent_field(b));
  const auto aligned = [&](uint32_t word, bool counts) {
    return counts ? shift_ties_away(with_sign_of(word, operand_significand(word)), exponent - exponent_field(word)) : 0;
  };
  const bool b_counts = keeps_denormal_b ? b != 0 : exponent_field(b) != 0;
  return {(aligned(a, exponent_field(a) != 0) + aligned(b, b_counts)) * (1 << extra_bits), exponent};
}

Term products(std::span<const uint32_t> a, std::span<const uint32_t> b, const MultiplyPhase& phase,
              bool keeps_denormal_b) {
  const auto exponent_of = [&](size_t k) {
    const bool zero = exponent_field(a[k]) == 0 || (exponent_field(b[k]) == 0 && !keeps_denormal_b);
    return zero ? 0 : exponent_field(a[k]) + exponent_field(b[k]);
  };
  int largest = 0;
  for (size_t k = 0; k < a.size(); ++k) largest = std::max(largest, exponent_of(k));
  int64_t total = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    if (exponent_of(k) == 0) continue;
    // Two significands with 10 fraction bits each make 20, of which a group keeps 10.
    const int64_t product = (operand_significand(a[k]) & phase.a_bits) * (operand_significand(b[k]) & phase.b_bits);
    total += with_sign_of(a[k] ^ b[k], shift_ties_up(product << phase.exponent_drop, 10 + largest - exponent_of(k)));
  }
  return {total * (1 << extra_bits), largest - phase.exponent_drop};
}

Merged merge(std::initializer_list<Term> terms, uint32_t dst, DstFormat format, Arch arch) {
  int exponent = exponent_field(dst);
  for (const Term& term : terms) exponent = std::max(exponent, term.exponent);
  const auto aligned = [&](const Term& term) {
    const int64_t units = shift_ties_up(term.units, exponent - term.exponent);
    return format == DstFormat::fp32 ? units : shift_ties_up(units, extra_bits) * (1 << extra_bits);
  };
  int64_t total = with_sign_of(dst, aligned({significand(dst), exponent_field(dst)}));
  for (const Term& term : terms) total += aligned(term);

  const uint32_t word = to_dst({total, exponent}, format, arch);
  if (total == -1 && fpu_has_minus_one_erratum(arch)) return {to_dst({total, exponent + 27}, format, arch), word};
  return {word};
}

}  // namespace sfpusim::adder
