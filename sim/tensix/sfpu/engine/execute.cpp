// Each VectorOp, written once over Highway vectors.
#include <algorithm>

#include "base/float_mode.hpp"
#include "base/simd.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/sfpu/engine/execute.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "sim/tensix/sfpu/engine/mad-inl.hpp"
#include "sim/tensix/sfpu/engine/operands-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::sfpu::HWY_NAMESPACE {
namespace {

/// Applies a function of one, two or three vectors to every lane.
template <class Function>
HWY_INLINE void each(const Operands& x, Function function) {
  for (size_t group = 0; group < x.lanes; group += group_lanes) {
    const uint32_t* a = x.a.at(group);
    const uint32_t* b = x.b.at(group);
    const uint32_t* c = x.c.at(group);
#pragma GCC unroll 4
    for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
      if constexpr (requires(V v) { function(v); }) {
        put(function(get(a + i)), x.out + group + i);
      } else if constexpr (requires(V v) { function(v, v); }) {
        put(function(get(a + i), get(b + i)), x.out + group + i);
      } else {
        put(function(get(a + i), get(b + i), get(c + i)), x.out + group + i);
      }
    }
  }
}

/// Sign-magnitude integers, and so floats too, in two's complement order.
HWY_INLINE V ordered(V x) { return hn::Xor(x, right<1>(hn::BroadcastSignBit(x))); }

HWY_INLINE V leading_zeros(V x) {
  const V count = hn::Min(minus(all(127 + 31), right<23>(truncated_float(magnitude(x)))), all(32));
  return hn::AndNot(hn::BroadcastSignBit(x), count);
}

/// Rotates bits 30 to 16 to the left.
template <int places>
HWY_INLINE V rotated_fields(V x) {
  constexpr uint32_t fields = 0x7fff'0000;
  const V moving = keep(x, fields);
  return hn::Or(keep(x, ~fields), keep(hn::Or(left<places>(moving), right<15 - places>(moving)), fields));
}

HWY_INLINE V round_float(V x, V increment, V kept) {
  const V field = keep(x, exponent_mask);
  const V finite = hn::IfThenZeroElse(equals(field, 0), hn::And(plus(x, increment), kept));
  return hn::IfThenElse(equals(field, exponent_mask), keep(x, ~fraction_mask), finite);
}

HWY_INLINE V round_to_int(V x, V threshold, V limit, uint32_t kept_sign) {
  const V places = hn::Min(hn::Max(minus(exponent(x), all(126)), all(0)), all(17));
  const V whole = right(with_hidden_one(x), minus(all(24), places));
  const V fraction = keep(right<1>(left(with_hidden_one(x), places)), fraction_mask);
  const V rounded = hn::Min(plus(whole, plus(all(1), hn::VecFromMask(di, hn::Lt(fraction, threshold)))), limit);
  const auto zero = hn::Or(hn::Lt(magnitude(x), all(bits_of(0.5F))), equals(rounded, 0));
  return hn::IfThenZeroElse(zero, hn::Or(rounded, keep(x, kept_sign)));
}

/// Shifts in the inverse of the parity of bits 31, 21, 1 and 0.
HWY_INLINE V prng_step(V state) {
  const V parity = hn::Xor(hn::Xor(state, left<10>(state)), hn::Xor(left<30>(state), left<31>(state)));
  return hn::Or(right<1>(state), hn::AndNot(parity, all(sign_mask)));
}

HWY_INLINE V prng_steps(V state, uint32_t count) {
  for (uint32_t step = 0; step < count; ++step) state = prng_step(state);
  return state;
}

/// Lane n starts 96 - 2n steps from the seed.
HWY_NOINLINE void prng_seed(const Operands x) {
  for (size_t i = 0; i < x.lanes; i += hn::Lanes(di)) {
    const V steps = minus(all(96), left<1>(get(x.b.at(i))));
    V state = get(x.a.at(i));
    for (uint32_t step = 0; step < 96; ++step)
      state = hn::IfThenElse(hn::Lt(all(step), steps), prng_step(state), state);
    put(state, x.out + i);
  }
}

HWY_INLINE V look_up(const uint32_t* table, V index) { return hn::BitCast(di, hn::GatherIndex(du, table, index)); }

HWY_NOINLINE void shuffle(const Operands x) {
  std::array<uint32_t, group_lanes> source{};
  for (size_t group = 0; group < x.lanes; group += group_lanes) {
    std::copy_n(x.a.at(group), group_lanes, source.begin());
    for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
      put(look_up(source.data(), keep(get(x.b.at(group) + i), group_lanes - 1)), x.out + group + i);
    }
  }
}

// It goes from the last group back, and stops once every lane has been written.
HWY_NOINLINE void merge(const Operands x, uint32_t inversion) {
  for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
    V result = get(x.out + i);
    V open = all(sign_mask);
    for (size_t group = x.lanes; group > 0 && !hn::AllTrue(di, equals(open, 0));) {
      group -= group_lanes;
      const V written = hn::And(open, hn::Xor(get(x.a.at(group) + i), all(inversion)));
      result = hn::IfNegativeThenElse(written, get(x.b.at(group) + i), result);
      open = hn::Xor(open, written);
    }
    put(result, x.out + i);
  }
}

HWY_NOINLINE void estimate(const Operands x) {
  const uint32_t* table = estimate_table();
  each(x, [table](V a) { return look_up(table, keep(a, reciprocal_entries + exponential_entries - 1)); });
}

template <Arch arch>
HWY_INLINE void multiply_add(const Operation& operation, const Operands& x) {
  if (operation.op == VectorOp::mad) return mad_in_integers<arch>(x);
  const bool predicated = operation.in[3] >= 0;
  if (operation.op == VectorOp::mad_float) {
    return predicated ? mad_float<arch, true>(x) : mad_float<arch, false>(x);
  }
  const uint32_t smallest = operation.imm & ~sign_mask;
  return predicated ? mad_unfused<arch, true>(x, smallest) : mad_unfused<arch, false>(x, smallest);
}

HWY_INLINE void apply(const Operation& operation, const Memory& memory) {
  using enum VectorOp;
  const Operands x(operation, memory);
  const uint32_t imm = operation.imm;
  switch (operation.op) {
    case copy: return each(x, [](V a) { return a; });
    case bit_and: return each(x, [](V a, V b) { return hn::And(a, b); });
    case bit_or: return each(x, [](V a, V b) { return hn::Or(a, b); });
    case bit_xor: return each(x, [](V a, V b) { return hn::Xor(a, b); });
    case add: return each(x, [](V a, V b) { return plus(a, b); });
    case subtract: return each(x, [](V a, V b) { return minus(a, b); });
    case multiply: return each(x, [](V a, V b) { return times(a, b); });
    case minimum: return each(x, [](V a, V b) { return hn::Min(a, b); });
    case shift_left: return each(x, [](V a, V b) { return left(a, keep(b, 31)); });
    case shift_right: return each(x, [](V a, V b) { return right(a, keep(b, 31)); });
    case shift_right_signed: return each(x, [](V a, V b) { return hn::Shr(a, keep(b, 31)); });
    case field: return each(x, [](V a, V b, V c) { return hn::And(right(a, b), c); });
    case insert: return each(x, [](V a, V b, V c) { return hn::Or(hn::AndNot(c, a), hn::And(c, b)); });
    case select: return each(x, [](V a, V b, V c) { return hn::IfNegativeThenElse(a, b, c); });
    case equal: return each(x, [](V a, V b) { return hn::VecFromMask(di, hn::Eq(a, b)); });
    case less: return each(x, [](V a, V b) { return hn::VecFromMask(di, hn::Lt(a, b)); });
    case less_sign_magnitude:
      return each(x, [](V a, V b) { return hn::VecFromMask(di, hn::Lt(ordered(a), ordered(b))); });
    case leading_zeros: return each(x, [](V a) { return HWY_NAMESPACE::leading_zeros(a); });
    case mantissa_first: return each(x, [](V a) { return rotated_fields<8>(a); });
    case exponent_first: return each(x, [](V a) { return rotated_fields<7>(a); });
    case flush: return each(x, [](V a, V b) { return hn::And(flushed(a), b); });
    case to_float: return each(x, [](V a) { return hn::Or(sign(a), bits(hn::ConvertTo(df, magnitude(a)))); });
    case round_float: return each(x, [](V a, V b, V c) { return HWY_NAMESPACE::round_float(a, b, c); });
    case round_to_int: return each(x, [imm](V a, V b, V c) { return HWY_NAMESPACE::round_to_int(a, b, c, imm); });
    case estimate: return HWY_NAMESPACE::estimate(x);
    case shuffle: return HWY_NAMESPACE::shuffle(x);
    case merge: return HWY_NAMESPACE::merge(x, imm);
    case prng_step: return each(x, [imm](V a) { return prng_steps(a, imm + 1); });
    case prng_seed: return HWY_NAMESPACE::prng_seed(x);
    case mad:
    case mad_float:
    case mad_unfused:
      if (memory.arch == Arch::wormhole) return multiply_add<Arch::wormhole>(operation, x);
      return multiply_add<Arch::blackhole>(operation, x);
    case mad_grayskull: return each(x, [imm](V a, V b, V c) { return grayskull_mad(a, b, c, imm); });
    default: return;
  }
}

}  // namespace

void apply_all(std::span<const Operation> operations, const Memory memory) {
  for (const Operation& operation : operations) apply(operation, memory);
}

void split_vectors(std::span<const uint32_t> words, uint32_t mask, uint32_t* slots, size_t slot_lanes) {
  for (size_t first = 0; first < words.size(); first += 2 * group_lanes, slots += 2 * slot_lanes) {
#pragma GCC unroll 4
    for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
      auto even = hn::Zero(du);
      auto odd = hn::Zero(du);
      hn::LoadInterleaved2(du, &words[first + 2 * i], even, odd);
      put(keep(hn::BitCast(di, even), mask), slots + i);
      put(keep(hn::BitCast(di, odd), mask), slots + slot_lanes + i);
    }
  }
}

void join_vectors(const uint32_t* slots, size_t slot_lanes, std::span<uint32_t> words) {
  for (size_t first = 0; first < words.size(); first += 2 * group_lanes, slots += 2 * slot_lanes) {
#pragma GCC unroll 4
    for (size_t i = 0; i < group_lanes; i += hn::Lanes(di)) {
      hn::StoreInterleaved2(hn::LoadU(du, slots + i), hn::LoadU(du, slots + slot_lanes + i), du, &words[first + 2 * i]);
    }
  }
}

}  // namespace sfpusim::sfpu::HWY_NAMESPACE

HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace sfpusim::sfpu {
namespace {

HWY_EXPORT(apply_all);
HWY_EXPORT(split_vectors);
HWY_EXPORT(join_vectors);

}  // namespace

void execute(std::span<const Operation> operations, const Memory& memory) {
  simd_target();
  if (memory.arch == Arch::grayskull) return HWY_DYNAMIC_DISPATCH(apply_all)(operations, memory);
  // Lanes whose results a kernel throws away, such as the negative ones of a square root, often underflow.
  const MayFlushDenormals mode;
  HWY_DYNAMIC_DISPATCH(apply_all)(operations, memory);
}

uint32_t evaluate(VectorOp op, uint32_t imm, const std::array<uint32_t, 4>& inputs, Arch arch) {
  std::array<uint32_t, 4 * group_lanes> slots{};
  for (size_t i = 0; i < inputs.size(); ++i) std::fill_n(&slots[i * group_lanes], group_lanes, inputs[i]);
  const Operation operation{op, imm, 0, {0, 1, 2, 3}};
  execute({&operation, 1}, {slots.data(), group_lanes, group_lanes, nullptr, arch});
  return slots[0];
}

void split_columns(std::span<const uint32_t> words, uint32_t mask, uint32_t* slots, size_t slot_lanes) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(split_vectors)(words, mask, slots, slot_lanes);
}

void join_columns(const uint32_t* slots, size_t slot_lanes, std::span<uint32_t> words) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(join_vectors)(slots, slot_lanes, words);
}

}  // namespace sfpusim::sfpu

#endif
