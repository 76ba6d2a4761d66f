#include "arch/fpu.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace sfpusim {
namespace {

/// The adder is as wide as fp32. This many of its bits lie below an operand's last place.
constexpr int extra_bits = 13;

/// `units` x 2^(exponent - 150). The exponent is nominal: it ignores carries and cancellation, and counts even when
/// the value is zero.
struct Term {
  int64_t units = 0;
  int exponent = 0;
};

int64_t shift_ties_up(int64_t value, int places) { return (((value * 2) >> std::min(places, 62)) + 1) >> 1; }

int64_t shift_ties_away(int64_t value, int places) {
  return value < 0 ? -shift_ties_up(-value, places) : shift_ties_up(value, places);
}

int64_t operand_significand(uint32_t word) { return significand(word) >> extra_bits; }
int64_t with_sign_of(uint32_t word, int64_t magnitude) { return (word & sign_mask) != 0 ? -magnitude : magnitude; }

/// The smaller operand is rounded at the larger one's last place, whatever the width of Dst.
Term sum_term(uint32_t a, uint32_t b) {
  const int exponent = std::max(exponent_field(a), exponent_field(b));
  const auto aligned = [&](uint32_t word) {
    return shift_ties_away(with_sign_of(word, operand_significand(word)), exponent - exponent_field(word));
  };
  return {(aligned(a) + aligned(b)) * (1 << extra_bits), exponent};
}

Term product_term(uint32_t a, uint32_t b, const MultiplyPhase& phase) {
  const int exponent = exponent_field(a) + exponent_field(b) - 127 - phase.exponent_drop;
  if (exponent_field(a) == 0 || exponent_field(b) == 0 || exponent <= 0) return {};
  // Two significands with 10 fraction bits each make 20, where a Term has 23.
  const int64_t product = (operand_significand(a) & phase.a_bits) * (operand_significand(b) & phase.b_bits);
  return {with_sign_of(a ^ b, product << (3 + phase.exponent_drop)), exponent};
}

uint32_t to_dst(Term sum, const FpuSetup& setup) {
  if (sum.units == 0) return 0;
  const auto width = [](int64_t value) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(value))); };
  int64_t magnitude = std::abs(sum.units);
  const int dropped = std::max(0, width(magnitude) - (setup.fp32_dest ? 24 : 8));
  magnitude = shift_ties_away(magnitude, dropped) << dropped;

  const int exponent = sum.exponent + width(magnitude) - 24;
  if (exponent <= 0) return 0;
  const uint32_t sign = sum.units < 0 ? sign_mask : 0;
  const auto fraction = static_cast<uint32_t>((magnitude << 24) >> width(magnitude)) & fraction_mask;
  if (exponent >= 255) return sign | exponent_mask | (fpu_overflow_keeps_fraction(setup.arch) ? fraction : 0);
  return sign | static_cast<uint32_t>(exponent) << 23 | fraction;
}

/// One instruction's addition of its term to Dst. The term's ties go toward +infinity, and Dst's away from zero.
uint32_t merge(Term term, uint32_t dst, const FpuSetup& setup) {
  const int exponent = std::max(term.exponent, exponent_field(dst));
  int64_t incoming = shift_ties_up(term.units, exponent - term.exponent);
  int64_t held = shift_ties_away(with_sign_of(dst, significand(dst)), exponent - exponent_field(dst));
  if (!setup.fp32_dest) {
    incoming = shift_ties_up(incoming, extra_bits) * (1 << extra_bits);
    held = shift_ties_away(held, extra_bits) * (1 << extra_bits);
  }
  const int64_t sum = incoming + held;
  const bool erratum = sum == -1 && fpu_has_minus_one_erratum(setup.arch);
  return to_dst({sum, erratum ? exponent + 27 : exponent}, setup);
}

}  // namespace

uint32_t fpu(FpuOp op, uint32_t a, uint32_t b, const FpuSetup& setup, uint32_t dst) {
  if (op != FpuOp::mul) return merge(sum_term(a, op == FpuOp::sub ? b ^ sign_mask : b), dst, setup);
  for (size_t phase = 0; phase < static_cast<size_t>(setup.fidelity); ++phase) {
    dst = merge(product_term(a, b, multiply_phases.at(phase)), dst, setup);
  }
  return dst;
}

}  // namespace sfpusim
