// Part of a row of Dst as a Highway vector of words. It is included once for each SIMD target.
#if defined(SFPUSIM_REGISTERS_DST) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_REGISTERS_DST
#undef SFPUSIM_REGISTERS_DST
#else
#define SFPUSIM_REGISTERS_DST
#endif

#include "base/words-inl.hpp"
#include "sim/tensix/registers/dst.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::HWY_NAMESPACE {

using namespace word_lanes::HWY_NAMESPACE;

inline constexpr hn::Rebind<uint16_t, hn::DFromV<V>> dh;

/// Halfwords, each in the low half of a lane.
HWY_INLINE V get_halves(const uint16_t* from) { return hn::BitCast(di, hn::PromoteTo(du, hn::LoadU(dh, from))); }
HWY_INLINE void put_halves(V x, uint16_t* to) { hn::StoreU(hn::TruncateTo(dh, hn::BitCast(du, x)), dh, to); }

/// `held_to_bf16` and `bf16_to_held`, on the low half of each lane.
HWY_INLINE V from_held(V x) {
  return hn::Or(keep(x, 0x8000), hn::Or(keep(left<7>(x), 0x7f80), keep(right<8>(x), 0x7f)));
}
HWY_INLINE V to_held(V x) { return hn::Or(keep(x, 0x8000), hn::Or(keep(left<8>(x), 0x7f00), keep(right<7>(x), 0xff))); }

// From `column` on, in the row at an index that Dst::narrow or Dst::wide gave. A bf16 is in the top half of its lane.

HWY_INLINE V get_bf16(const Dst& dst, uint32_t index, size_t column) {
  return left<16>(get_halves(&dst.rows[index][column]));
}
HWY_INLINE void put_bf16(V x, Dst& dst, uint32_t index, size_t column) {
  put_halves(right<16>(x), &dst.rows[index][column]);
}

HWY_INLINE V get_words(const Dst& dst, uint32_t index, size_t column) {
  return hn::Or(get_bf16(dst, index, column), to_held(get_halves(&dst.rows[index + low_half][column])));
}
HWY_INLINE void put_words(V x, Dst& dst, uint32_t index, size_t column) {
  put_bf16(x, dst, index, column);
  put_halves(from_held(x), &dst.rows[index + low_half][column]);
}

}  // namespace sfpusim::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
