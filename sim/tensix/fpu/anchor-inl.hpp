// The adder in the host's floats, for values well inside their range. It is included once for each SIMD target.
//
// The anchor of a nominal exponent T is 1.5 x 2^(T - 114). Its last place is 2^(T - 137), the unit to which the
// hardware rounds, so one addition to it aligns, rounds and sums. The host breaks ties toward even, so each value is
// first nudged off any tie, by too little to cross another boundary. Nothing needs a multiply-add to be fused.
#if defined(SFPUSIM_FPU_ANCHOR) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_ANCHOR
#undef SFPUSIM_FPU_ANCHOR
#else
#define SFPUSIM_FPU_ANCHOR
#endif

#include "sim/tensix/fpu/adder-inl.hpp"
#include "sim/tensix/registers/src.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

constexpr uint32_t anchor_bits(uint32_t exponent) { return (exponent + 13) << 23 | 0x40'0000; }

/// A power of two times this is its anchor.
inline constexpr float anchor_ratio = 0x1.8p13F;

/// A value of up to 12 bits times this has its ties broken away from zero.
inline constexpr float away_from_zero = 1 + 0x1p-14F;

HWY_INLINE F scaled(F x, float factor) { return hn::Mul(x, hn::Set(df, factor)); }
HWY_INLINE F plus_scaled(F sum, F x, float factor) { return hn::MulAdd(x, hn::Set(df, factor), sum); }

HWY_INLINE V power_of(V word) { return keep(word, exponent_mask); }
HWY_INLINE V anchor_of(V power) { return bits(scaled(real(power), anchor_ratio)); }

struct AnchoredTerm {
  F total;  ///< The anchor plus the term.
  V anchor;
};

/// Notes whether any result is one that floats cannot give.
class Guard {
 public:
  HWY_INLINE explicit Guard(Arch arch)
      : worst_(all(0)), erratum_(all(fpu_has_minus_one_erratum(arch) ? ~0U : sign_mask)) {}

  /// `word`, or +0 where every term is zero or dropped.
  HWY_INLINE V checked(V word, V anchor) {
    const auto counts = hn::Gt(anchor, all(anchor_bits(0)));
    const V above_lowest = hn::IfThenElseZero(counts, minus(anchor, all(anchor_bits(lowest))));
    worst_ = hn::BitCast(di, hn::Max(hn::BitCast(du, worst_), hn::BitCast(du, above_lowest)));
    return hn::IfThenElseZero(counts, word);
  }

  HWY_INLINE void check_for_erratum(V sum) { worst_ = hn::IfThenElse(hn::Eq(sum, erratum_), erratum_, worst_); }

  [[nodiscard]] HWY_INLINE bool passed() const { return hn::AllTrue(di, within(worst_, 0, (highest - lowest) << 23)); }

 private:
  /// From here up, whatever a denormal or an underflow has spoilt is less than half of the adder's unit.
  static constexpr uint32_t lowest = 48;
  /// An anchor that overflowed is still above this when a phase has lowered it.
  static constexpr uint32_t highest = 228;

  V worst_;
  V erratum_;
};

/// A 16-bit Dst takes only the top half of these words.
template <bool fp32_dest>
HWY_INLINE V rounded_for_dst(F exact) {
  return fp32_dest ? bits(exact) : plus(bits(exact), all(0x8000));
}

/// The term alone, into a cleared Dst.
template <bool fp32_dest>
HWY_INLINE V anchored_result(const AnchoredTerm& term, Guard& guard) {
  return guard.checked(rounded_for_dst<fp32_dest>(hn::Sub(term.total, real(term.anchor))), term.anchor);
}

/// A term on its way to a 16-bit Dst is rounded up at 2^-13 of the common unit, and then at the unit. That is one
/// rounding of the term plus 2^-14 units, and a quarter of its own unit breaks the tie.
HWY_INLINE F nudged_up(const AnchoredTerm& term, V common) {
  constexpr float unit = 1 / 0x1.8p23F;
  const F value = hn::Sub(term.total, real(term.anchor));
  return plus_scaled(plus_scaled(value, real(term.anchor), unit / 4), real(common), unit * 0x1p-14F);
}

/// A 32-bit Dst's sum is too wide for a float. `twice` is in halves of the unit that `anchor` would have there.
HWY_INLINE V in_wide_units(V twice, V anchor, V common) {
  return halve_ties_up(twice, right<23>(minus(common, anchor)));
}

template <bool fp32_dest, class... Terms>
HWY_INLINE V anchored_merge(V dst, Guard& guard, const Terms&... terms) {
  const V own = anchor_of(power_of(dst));
  V common = own;
  ((common = hn::Max(common, terms.anchor)), ...);
  if constexpr (fp32_dest) {
    // The low 18 bits of a total are its term, in two's complement.
    V sum = with_sign_of(dst, in_wide_units(left<1>(with_hidden_one(dst)), own, common));
    ((sum = plus(sum, in_wide_units(left<14>(bits(terms.total)), terms.anchor, common))), ...);
    guard.check_for_erratum(sum);
    const F half_unit = real(minus(common, all(anchor_bits(24))));
    return guard.checked(bits(hn::Mul(real(twice_as_float(sum)), half_unit)), common);
  }
  F total = plus_scaled(real(common), real(dst), away_from_zero);
  ((total = hn::Add(total, nudged_up(terms, common))), ...);
  return anchored_result<false>({total, common}, guard);
}

/// The high or the low piece that a phase takes of an operand, with its sign and weight.
class PieceOf {
 public:
  /// `format_bits` are those that the operand's format has.
  HWY_INLINE PieceOf(int src, bool low, uint32_t format_bits)
      : with_(all(format_bits & (bits_in_phase(src, 0) | (low ? bits_in_phase(src, 3) : 0)))),
        without_(all(low ? format_bits & bits_in_phase(src, 0) : 0)) {}

  HWY_INLINE F operator()(V word) const { return hn::Sub(real(hn::And(word, with_)), real(hn::And(word, without_))); }

  /// For a low piece, the operand's bits that make it.
  [[nodiscard]] HWY_INLINE V own_bits() const { return hn::AndNot(without_, with_); }

 private:
  static constexpr uint32_t bits_in_phase(int src, size_t phase) {
    return ~fraction_mask | (src == src_a ? multiply_phases[phase].a_bits : multiply_phases[phase].b_bits) << 13;
  }

  V with_;
  V without_;
};

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
