// Doubles as Highway vectors. It is included once for each SIMD target.
#if defined(SFPUSIM_BASE_DOUBLES) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_BASE_DOUBLES
#undef SFPUSIM_BASE_DOUBLES
#else
#define SFPUSIM_BASE_DOUBLES
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace sfpusim::double_lanes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr size_t most_lanes = 8;
inline constexpr hn::CappedTag<double, most_lanes> doubles;
inline constexpr hn::CappedTag<uint64_t, most_lanes> words;
using V = hn::Vec<hn::CappedTag<double, most_lanes>>;
using Mask = hn::Mask<hn::CappedTag<double, most_lanes>>;
using Words = hn::Vec<hn::CappedTag<uint64_t, most_lanes>>;

HWY_INLINE V all(double value) { return hn::Set(doubles, value); }
HWY_INLINE Words bits(V x) { return hn::BitCast(words, x); }
HWY_INLINE V from_bits(Words x) { return hn::BitCast(doubles, x); }
HWY_INLINE V indicator(Mask mask) { return hn::IfThenElseZero(mask, all(1)); }
HWY_INLINE Mask is_zero(V x) { return hn::Eq(x, all(0)); }
HWY_INLINE Mask is_nan(V x) { return hn::Not(hn::Eq(x, x)); }

}  // namespace sfpusim::double_lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
