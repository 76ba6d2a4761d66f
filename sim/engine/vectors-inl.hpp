// An operation's operands as Highway vectors. It is included once for each SIMD target.
#if defined(SFPUSIM_ENGINE_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_ENGINE_VECTORS
#undef SFPUSIM_ENGINE_VECTORS
#else
#define SFPUSIM_ENGINE_VECTORS
#endif

#include <hwy/highway.h>

#include "arch/format.hpp"
#include "sim/engine/code.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE::engine {

namespace hn = hwy::HWY_NAMESPACE;

// A vector never spans two blocks. Lanes are signed, because AVX2 compares only signed integers.
inline constexpr hn::CappedTag<int32_t, block_lanes> di;
inline constexpr hn::CappedTag<uint32_t, block_lanes> du;
inline constexpr hn::CappedTag<float, block_lanes> df;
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
HWY_INLINE V flushed(V x) { return hn::IfThenElse(equals(keep(x, exponent_mask), 0), sign(x), x); }

/// low <= x < high, unsigned.
HWY_INLINE auto within(V x, uint32_t low, uint32_t high) {
  return hn::Lt(plus(x, all(sign_mask - low)), all(sign_mask + (high - low)));
}

/// A non-negative integer as a float, rounded toward zero: its leading one, shifted, clears the bit that rounds up.
HWY_INLINE V truncated_float(V x) { return bits(hn::ConvertTo(df, hn::AndNot(right<24>(x), x))); }

/// A slot's lanes run on from block to block; a constant has one block, which serves for all.
struct Input {
  const uint32_t* start;
  size_t wrap;

  Input(int32_t operand, const Memory& memory)
      : start(operand < 0 ? memory.constants + ~operand * block_lanes : memory.slots + operand * memory.slot_lanes),
        wrap(operand < 0 ? 0 : ~size_t{0}) {}
  [[nodiscard]] const uint32_t* at(size_t lane) const { return start + (lane & wrap); }
};

/// The output may be one of the inputs.
struct Operands {
  Input a;
  Input b;
  Input c;
  Input wanted;
  uint32_t* out;
  size_t lanes;

  Operands(const Operation& operation, const Memory& memory)
      : a(operation.in[0], memory),
        b(operation.in[1], memory),
        c(operation.in[2], memory),
        wanted(operation.in[3], memory),
        out(memory.slots + operation.out * memory.slot_lanes),
        lanes(memory.lanes) {}
};

}  // namespace sfpusim::HWY_NAMESPACE::engine
HWY_AFTER_NAMESPACE();

#endif
