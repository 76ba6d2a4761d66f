// arch/adder.hpp on vectors, for bf16 and TF32 of any size. It is included once for each SIMD target.
#if defined(SFPUSIM_FPU_ADDER) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_ADDER
#undef SFPUSIM_FPU_ADDER
#else
#define SFPUSIM_FPU_ADDER
#endif

#include "arch/fpu.hpp"
#include "base/words-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

using namespace word_lanes::HWY_NAMESPACE;

HWY_INLINE V operand_significand(V word) { return hn::ShiftRight<13>(significand(word)); }

HWY_INLINE V with_sign_of(V word, V magnitude) {
  const V negative = hn::BroadcastSignBit(word);
  return hn::Sub(hn::Xor(magnitude, negative), negative);
}

/// `twice` / 2^(places + 1).
HWY_INLINE V halve_ties_up(V twice, V places) {
  return hn::ShiftRight<1>(hn::Add(hn::Shr(twice, hn::Min(places, all(31))), all(1)));
}
HWY_INLINE V shift_ties_up(V value, V places) { return halve_ties_up(hn::Add(value, value), places); }

HWY_INLINE V round_to_bf16_ties_away(V word) { return keep(plus(word, all(0x8000)), bf16_mask); }

/// Twice `units` as a float, with ties away from zero. The host rounds to nearest-even, but an odd number is no tie.
HWY_INLINE V twice_as_float(V units) {
  const V size = hn::Abs(units);
  const V odd_if_inexact = hn::Add(hn::Add(size, size), hn::Min(hn::ShiftRight<24>(size), all(1)));
  return hn::Or(bits(hn::ConvertTo(df, odd_if_inexact)), sign(units));
}

/// The float `word` x 2^(scale - 137).
HWY_INLINE V scaled_to_dst(V word, V scale, Arch arch) {
  const V field = hn::Add(exponent(word), hn::Sub(scale, all(137)));
  const V overflow = all(fpu_overflow_keeps_fraction(arch) ? ~exponent_mask : sign_mask);
  const V kept = hn::IfThenElse(hn::Gt(field, all(254)), overflow, all(~exponent_mask));
  const V result = hn::Or(hn::And(word, kept), left<23>(hn::Min(field, all(255))));
  return hn::IfThenZeroElse(hn::Or(equals(word, 0), hn::Lt(field, all(1))), result);
}

/// `units` x 2^(scale - 137), where `units` is small enough to convert exactly.
template <bool fp32_dest>
HWY_INLINE V to_dst(V units, V scale, Arch arch) {
  const V exact = bits(hn::ConvertTo(df, units));
  return scaled_to_dst(fp32_dest ? exact : round_to_bf16_ties_away(exact), scale, arch);
}

/// The sum in last places of the larger operand, whose exponent is `scale`.
HWY_INLINE V aligned_sum(V a, V b, V scale) {
  const V first = shift_ties_up(operand_significand(a), hn::Sub(scale, exponent(a)));
  const V second = shift_ties_up(operand_significand(b), hn::Sub(scale, exponent(b)));
  return hn::Add(with_sign_of(a, first), with_sign_of(b, second));
}

/// `units` x 2^(exponent - 150).
struct Term {
  V units;
  V exponent;
};

HWY_INLINE Term sum_term(V a, V b) {
  const V scale = hn::Max(exponent(a), exponent(b));
  return {left<13>(aligned_sum(a, b, scale)), scale};
}

/// The product's nominal exponent, or 0 if a factor is zero.
HWY_INLINE V product_exponent(V a, V b) {
  const V sum = hn::Sub(hn::Add(exponent(a), exponent(b)), all(127));
  return hn::IfThenZeroElse(equals(hn::Min(exponent(a), exponent(b)), 0), sum);
}

/// The size of the product of a phase's pieces, in units of 2^-23 at the phase's exponent.
HWY_INLINE V product_of_pieces(V a, V b, const MultiplyPhase& phase) {
  const V product = hn::Mul(keep(operand_significand(a), phase.a_bits), keep(operand_significand(b), phase.b_bits));
  return hn::ShiftLeftSame(product, 3 + phase.exponent_drop);
}

/// From the exponent that the first phase would have. A term whose own is not above 0 is dropped.
HWY_INLINE Term term_in_phase(V units, V first_exponent, const MultiplyPhase& phase) {
  const V scale = hn::Max(hn::Sub(first_exponent, all(phase.exponent_drop)), all(0));
  return {hn::IfThenZeroElse(equals(scale, 0), units), scale};
}

HWY_INLINE Term product_term(V a, V b, const MultiplyPhase& phase) {
  return term_in_phase(with_sign_of(hn::Xor(a, b), product_of_pieces(a, b, phase)), product_exponent(a, b), phase);
}

template <bool fp32_dest>
HWY_INLINE V aligned(const Term& term, V scale) {
  const V units = shift_ties_up(term.units, hn::Sub(scale, term.exponent));
  return fp32_dest ? units : hn::ShiftRight<13>(hn::Add(units, all(0x1000)));
}

struct Merged {
  V word;
  V erratum;  ///< Not zero where it struck.
};

template <bool fp32_dest, class... Terms>
HWY_INLINE Merged merge(V dst, Arch arch, const Terms&... terms) {
  V scale = exponent(dst);
  ((scale = hn::Max(scale, terms.exponent)), ...);
  V sum = with_sign_of(dst, aligned<fp32_dest>({significand(dst), exponent(dst)}, scale));
  ((sum = hn::Add(sum, aligned<fp32_dest>(terms, scale))), ...);
  if constexpr (!fp32_dest) return {to_dst<false>(sum, scale, arch), all(0)};
  const V erratum = hn::IfThenElseZero(equals(sum, ~0U), all(fpu_has_minus_one_erratum(arch) ? 27 : 0));
  return {scaled_to_dst(twice_as_float(sum), hn::Add(hn::Sub(scale, all(14)), erratum), arch), erratum};
}

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
