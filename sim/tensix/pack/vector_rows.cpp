// Whole rows of Dst to L1, for the conversions that ttnn's dtypes use. pack_datums is the definition.
#include "sim/tensix/pack/rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/pack/vector_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/registers/conversions-inl.hpp"
#include "sim/tensix/registers/dst-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::HWY_NAMESPACE {
namespace {

using config::DataFormat;
using packing::Conversion;
using packing::L1Sum;
using packing::Reading;
using packing::Relu;

constexpr hn::Rebind<uint8_t, hn::DFromV<V>> db;

constexpr BfpWords column_bits{0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                               0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};

HWY_INLINE void put_bytes(V x, uint8_t* to) { hn::StoreU(hn::TruncateTo(db, hn::BitCast(du, x)), db, to); }
HWY_INLINE V with_sign_in_bit_7(V magnitude, V datum) { return hn::Or(magnitude, keep(right<24>(datum), 0x80)); }

/// What the loop needs of a Conversion. It is a copy, since a write to L1 could be taken to change the original.
struct Steps {
  bool rounds;
  bool is_unsigned;
  Relu relu;
  L1Sum sum;
  uint32_t kept;
  uint32_t relu_threshold;
};

template <bool wide, DataFormat format>
HWY_INLINE V early_lanes(const Dst& dst, uint32_t index, size_t column, const Steps& steps) {
  if (format == DataFormat::int16) return left<16>(to_held(get_halves(&dst.rows[index][column])));
  V x = wide ? get_words(dst, index, column) : get_bf16(dst, index, column);
  if (format == DataFormat::int8) {
    return steps.is_unsigned ? hn::Min(hn::Max(x, all(0)), all(255)) : hn::Or(sign(x), hn::Min(magnitude(x), all(127)));
  }
  // Each hint is what ttnn selects, and decides which constants stay in registers.
  if (__builtin_expect(!steps.rounds, format == DataFormat::fp32)) return keep(x, steps.kept);
  const V finite = hn::Or(sign(x), hn::Min(magnitude(x), all(exponent_mask)));
  const V nearest = keep(plus(finite, all((~steps.kept + 1) / 2)), steps.kept);
  return hn::IfThenZeroElse(has_zero_exponent(wide ? nearest : x), nearest);
}

HWY_INLINE V rectified_lanes(V x, const Steps& steps) {
  const V threshold = all(steps.relu_threshold);
  if (steps.relu == Relu::above_threshold) return hn::IfThenElseZero(hn::Gt(x, threshold), x);
  x = hn::Max(x, all(0));
  return steps.relu == Relu::at_zero ? x : hn::IfThenElse(hn::Gt(keep(x, tf32_mask), threshold), threshold, x);
}

HWY_INLINE V sum_lanes(V a, V b) { return flushed(bits(hn::Add(real(flushed(a)), real(flushed(b))))); }

HWY_INLINE void put_fp32(V x, L1Sum sum, uint32_t* to) {
  if (sum != L1Sum::none) {
    x = sum_lanes(get(to), x);
    x = hn::IfThenElse(is_nan(x), all(0x7fc0'0000), x);
  }
  put(x, to);
}

/// An fp32 has enough bits that rounding a sum of bf16s to it first changes nothing.
HWY_INLINE void put_16_bits(V x, L1Sum sum, uint16_t* to) {
  if (sum == L1Sum::none) return put_halves(right<16>(x), to);
  const V old = left<16>(get_halves(to));
  if (hn::AllTrue(di, hn::Lt(hn::Max(magnitude(old), magnitude(x)), all(exponent_mask)))) {
    const V exact = sum_lanes(old, x);
    return put_halves(right<16>(plus(plus(exact, all(0x7fff)), keep(right<16>(exact), 1))), to);
  }
  Dst::Row special;
  put_halves(right<16>(x), special.data());
  packing::accumulate(sum, {reinterpret_cast<const uint8_t*>(special.data()), 2 * hn::Lanes(di)},
                      reinterpret_cast<uint8_t*>(to));
}

/// Gives the shared exponent.
template <DataFormat format>
HWY_INLINE uint8_t put_block(const BfpWords& block, uint8_t* to) {
  constexpr bool nibbles = format == DataFormat::bfp4;
  const V shared = sfpusim::HWY_NAMESPACE::shared_exponent(block.data());
  std::array<uint8_t, bfp_block_size> codes;
  for (size_t i = 0; i < bfp_block_size; i += hn::Lanes(di)) {
    const V x = get(&block[i]);
    const V aligned = right(right<16>(significand(x)), hn::Min(minus(shared, exponent(x)), all(31)));
    const V code = keep(hn::Min(right<1>(plus(aligned, all(1))), all(127)), nibbles ? 0x70 : 0x7f);
    put_bytes(hn::IfThenZeroElse(equals(code, 0), with_sign_in_bit_7(code, x)), nibbles ? &codes[i] : to + i);
  }
  for (size_t i = 0; nibbles && i < bfp_block_size / 2; ++i) to[i] = codes[2 * i] >> 4 | codes[2 * i + 1];
  return hn::GetLane(shared);
}

/// `plain` rows have no edge mask, ReLU or sum.
template <bool wide, DataFormat format, bool plain>
HWY_INLINE void pack_each_row(const packing::Rows& rows, const Conversion& how, packing::Output& output,
                              packing::ExponentRecord& seen, const Context& context) {
  constexpr uint32_t row_bytes = packing::datum_bits(format) * dst_columns / 8;
  const Dst& dst = context.registers.dst;
  const Steps steps{how.rounds, how.is_unsigned,   plain ? Relu::none : how.relu, plain ? L1Sum::none : how.sum,
                    how.kept,   how.relu_threshold};
  const uint32_t count = rows.count;
  uint8_t* to = output.take_lines(count * row_bytes, context);
  V largest = all(0);
  std::array<uint8_t, packing::Rows::capacity> exponents;
  for (uint32_t i = 0; i < count; ++i, to += row_bytes) {
    const uint32_t index = rows.row[i];
    const uint32_t unmasked = !dst.valid[index] ? 0 : !plain && rows.masked ? rows.unmasked[i] : packing::all_columns;
    alignas(64) BfpWords block;
    for (size_t column = 0; column < dst_columns; column += hn::Lanes(di)) {
      V x = early_lanes<wide, format>(dst, index, column, steps);
      if (HWY_UNLIKELY(unmasked != packing::all_columns)) {
        x = hn::IfThenZeroElse(equals(keep(get(&column_bits[column]), unmasked), 0), x);
      }
      if (steps.relu != Relu::none) x = rectified_lanes(x, steps);
      largest = hn::Max(largest, keep(format == DataFormat::int16 ? left<7>(x) : x, exponent_mask));
      if constexpr (packing::is_block(format)) {
        put(x, &block[column]);
      } else if constexpr (format == DataFormat::fp32) {
        put_fp32(x, steps.sum, reinterpret_cast<uint32_t*>(to) + column);
      } else if constexpr (format == DataFormat::int8) {
        put_bytes(with_sign_in_bit_7(x, x), to + column);
      } else {
        put_16_bits(x, steps.sum, reinterpret_cast<uint16_t*>(to) + column);
      }
    }
    if constexpr (packing::is_block(format)) exponents[i] = put_block<format>(block, to);
  }
  put_halves(hn::Max(right<16>(largest), get_halves(seen.largest.data())), seen.largest.data());
  for (uint32_t i = 0; packing::is_block(format) && i < count; ++i) output.put_exponent(exponents[i], context);
}

bool is_plain(const packing::Rows& rows, const Conversion& how) {
  return !rows.masked && how.relu == Relu::none && how.sum == L1Sum::none;
}

template <bool wide, DataFormat format>
void pack_whole_rows(const packing::Rows& rows, const Conversion& how, packing::Output& output,
                     packing::ExponentRecord& seen, const Context& context) {
  constexpr bool common = format != DataFormat::int16 && format != DataFormat::int8;
  if (common && is_plain(rows, how)) return pack_each_row<wide, format, common>(rows, how, output, seen, context);
  pack_each_row<wide, format, false>(rows, how, output, seen, context);
}

/// From bf16 to bf16 rounding only makes a NaN an infinity and a denormal +0, which 16-bit lanes can do.
void pack_bf16_rows(const packing::Rows& rows, const Conversion& how, packing::Output& output,
                    packing::ExponentRecord& seen, const Context& context) {
  if (!is_plain(rows, how)) return pack_whole_rows<false, DataFormat::bf16>(rows, how, output, seen, context);
  constexpr hn::CappedTag<int16_t, dst_columns> d;
  const auto infinity = hn::Set(d, 0x7f80);
  const auto unsigned_bits = hn::Set(d, 0x7fff);
  const Dst& dst = context.registers.dst;
  const uint32_t count = rows.count;
  auto* to = reinterpret_cast<int16_t*>(output.take_lines(count * sizeof(Dst::Row), context));
  auto* recorded = reinterpret_cast<int16_t*>(seen.largest.data());
  auto largest = hn::LoadU(d, recorded);
  for (uint32_t i = 0; i < count; ++i, to += dst_columns) {
    const auto* from = reinterpret_cast<const int16_t*>(dst.rows[rows.row[i]].data());
    for (size_t column = 0; column < dst_columns; column += hn::Lanes(d)) {
      const auto x = HWY_LIKELY(dst.valid[rows.row[i]]) ? hn::LoadU(d, from + column) : hn::Zero(d);
      const auto exponents = hn::And(x, infinity);
      const auto finite = hn::Or(hn::AndNot(unsigned_bits, x), hn::Min(hn::And(x, unsigned_bits), infinity));
      hn::StoreU(hn::IfThenZeroElse(hn::Eq(exponents, hn::Zero(d)), finite), d, to + column);
      largest = hn::Max(largest, exponents);
    }
  }
  hn::StoreU(largest, d, recorded);
}

template <bool wide>
packing::RowRoutine routine_from(const Conversion& how) {
  using enum DataFormat;
  const bool floats = how.reading == Reading::word || how.reading == Reading::bf16;
  if (how.sum != L1Sum::none && how.output != fp32 && how.output != bf16) return nullptr;
  if (how.reading == Reading::int16 && how.output == int16) return pack_whole_rows<wide, int16>;
  if (how.reading == Reading::saturated_int8 && how.output == int8) return pack_whole_rows<true, int8>;
  if (floats && (how.output == fp32 || how.output == int32)) return pack_whole_rows<wide, fp32>;
  if (how.reading == Reading::bf16 && how.output == bf16 && how.rounds && how.kept == bf16_mask) return pack_bf16_rows;
  if (floats && how.output == bf16 && !how.long_fraction) return pack_whole_rows<wide, bf16>;
  if (floats && how.output == bfp8) return pack_whole_rows<wide, bfp8>;
  if (floats && how.output == bfp4) return pack_whole_rows<wide, bfp4>;
  return nullptr;
}

}  // namespace

packing::RowRoutine choose_pack_routine(const Conversion& how) {
  const bool negative_threshold = how.relu > Relu::at_zero && (how.relu_threshold & sign_mask) != 0;
  if (how.from_l1 || how.compresses || how.sampled != packing::all_columns || how.least_exponent != 0) return nullptr;
  if (negative_threshold) return nullptr;
  return how.wide ? routine_from<true>(how) : routine_from<false>(how);
}

}  // namespace sfpusim::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim::tensix {

HWY_EXPORT(choose_pack_routine);

packing::RowRoutine packing::vector_routine(const Conversion& how) {
  return HWY_DYNAMIC_DISPATCH(choose_pack_routine)(how);
}

}  // namespace sfpusim::tensix
#endif
