// Words as Highway vectors, for the FPU and the conversions. It is included once for each SIMD target.
#if defined(SFPUSIM_DATAPATH_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_DATAPATH_LANES
#undef SFPUSIM_DATAPATH_LANES
#else
#define SFPUSIM_DATAPATH_LANES
#endif

#include <hwy/highway.h>

#include "arch/conversion.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE::datapath {

namespace hn = hwy::HWY_NAMESPACE;

// A vector never spans two blocks. Lanes are signed, because AVX2 compares only signed integers.
inline constexpr hn::CappedTag<int32_t, block_size> ints;
inline constexpr hn::CappedTag<float, block_size> floats;
using Ints = decltype(hn::Zero(ints));
using Floats = decltype(hn::Zero(floats));

HWY_INLINE Ints splat(uint32_t word) { return hn::Set(ints, static_cast<int32_t>(word)); }
HWY_INLINE Ints load(const uint32_t* from) { return hn::LoadU(ints, reinterpret_cast<const int32_t*>(from)); }
HWY_INLINE void store(Ints words, uint32_t* to) { hn::StoreU(words, ints, reinterpret_cast<int32_t*>(to)); }
HWY_INLINE Ints as_ints(Floats values) { return hn::BitCast(ints, values); }
HWY_INLINE Floats as_floats(Ints words) { return hn::BitCast(floats, words); }

HWY_INLINE Ints masked(Ints words, uint32_t mask) { return hn::And(words, splat(mask)); }
HWY_INLINE auto is_zero(Ints words) { return hn::Eq(words, splat(0)); }
HWY_INLINE auto has_zero_exponent(Ints words) { return is_zero(masked(words, exponent_mask)); }
HWY_INLINE Ints exponent_of(Ints words) { return hn::ShiftRight<23>(masked(words, exponent_mask)); }

/// 24 bits with the hidden one, or zero where the exponent field is.
HWY_INLINE Ints significand(Ints words) {
  return hn::IfThenZeroElse(has_zero_exponent(words), hn::Or(masked(words, fraction_mask), splat(1 << 23)));
}

}  // namespace sfpusim::HWY_NAMESPACE::datapath
HWY_AFTER_NAMESPACE();

#endif
