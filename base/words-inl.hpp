// 32-bit words as Highway vectors. It is included once for each SIMD target.
#if defined(SFPUSIM_BASE_WORDS) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_BASE_WORDS
#undef SFPUSIM_BASE_WORDS
#else
#define SFPUSIM_BASE_WORDS
#endif

#include <hwy/highway.h>

#include "base/float_bits.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::word_lanes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// A vector has at most 16 lanes, so it never spans two rows of a face. Lanes are signed, because AVX2 compares only
// signed integers.
inline constexpr hn::CappedTag<int32_t, 16> di;
inline constexpr hn::CappedTag<uint32_t, 16> du;
inline constexpr hn::CappedTag<float, 16> df;
using V = decltype(hn::Zero(di));
using F = decltype(hn::Zero(df));

HWY_INLINE V all(uint32_t word) { return hn::Set(di, static_cast<int32_t>(word)); }
HWY_INLINE V get(const uint32_t* from) { return hn::BitCast(di, hn::LoadU(du, from)); }
HWY_INLINE void put(V x, uint32_t* to) { hn::StoreU(hn::BitCast(du, x), du, to); }
HWY_INLINE V bits(F x) { return hn::BitCast(di, x); }
HWY_INLINE F real(V x) { return hn::BitCast(df, x); }

// Sums wrap, which only unsigned lanes promise on the portable target.
HWY_INLINE V plus(V a, V b) { return hn::BitCast(di, hn::Add(hn::BitCast(du, a), hn::BitCast(du, b))); }
HWY_INLINE V minus(V a, V b) { return hn::BitCast(di, hn::Sub(hn::BitCast(du, a), hn::BitCast(du, b))); }
HWY_INLINE V times(V a, V b) { return hn::BitCast(di, hn::Mul(hn::BitCast(du, a), hn::BitCast(du, b))); }
HWY_INLINE V left(V x, V places) { return hn::BitCast(di, hn::Shl(hn::BitCast(du, x), hn::BitCast(du, places))); }
HWY_INLINE V right(V x, V places) { return hn::BitCast(di, hn::Shr(hn::BitCast(du, x), hn::BitCast(du, places))); }
template <int places>
HWY_INLINE V left(V x) {
  return hn::BitCast(di, hn::ShiftLeft<places>(hn::BitCast(du, x)));
}
template <int places>
HWY_INLINE V right(V x) {
  return hn::BitCast(di, hn::ShiftRight<places>(hn::BitCast(du, x)));
}

HWY_INLINE V keep(V x, uint32_t mask) { return hn::And(x, all(mask)); }
HWY_INLINE V sign(V x) { return keep(x, sign_mask); }
HWY_INLINE V magnitude(V x) { return keep(x, ~sign_mask); }
HWY_INLINE V exponent(V x) { return right<23>(magnitude(x)); }
HWY_INLINE V with_hidden_one(V x) { return hn::Or(keep(x, fraction_mask), all(1 << 23)); }
HWY_INLINE auto equals(V x, uint32_t word) { return hn::Eq(x, all(word)); }
HWY_INLINE auto has_zero_exponent(V x) { return equals(keep(x, exponent_mask), 0); }
HWY_INLINE auto is_nan(V x) { return hn::Gt(magnitude(x), all(exponent_mask)); }

/// A denormal becomes a zero of its sign; with `flushed_to_zero`, it and -0 become +0.
HWY_INLINE V flushed(V x) { return hn::IfThenElse(has_zero_exponent(x), sign(x), x); }
HWY_INLINE V flushed_to_zero(V x) { return hn::IfThenZeroElse(has_zero_exponent(x), x); }

/// A NaN becomes the infinity of its sign.
HWY_INLINE V without_nan(V x) { return hn::AndNot(hn::IfThenElseZero(is_nan(x), all(fraction_mask)), x); }

/// 24 bits with the hidden one, or zero where the exponent field is.
HWY_INLINE V significand(V x) { return hn::IfThenZeroElse(has_zero_exponent(x), with_hidden_one(x)); }

/// low <= x < high, unsigned.
HWY_INLINE auto within(V x, uint32_t low, uint32_t high) {
  return hn::Lt(plus(x, all(sign_mask - low)), all(sign_mask + (high - low)));
}

/// A non-negative integer as a float, rounded toward zero: its leading one, shifted, clears the bit that rounds up.
HWY_INLINE V truncated_float(V x) { return bits(hn::ConvertTo(df, hn::AndNot(right<24>(x), x))); }

}  // namespace sfpusim::word_lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
