// SFPMAD on vectors, as arch/mad defines it. One form in integers is right for every input. The others use the host's
// floating point, test that they were right, and fall back to it. They hold whether or not the host flushes denormal
// results. It is included once for each SIMD target.
#if defined(SFPUSIM_ENGINE_MAD) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_ENGINE_MAD
#undef SFPUSIM_ENGINE_MAD
#else
#define SFPUSIM_ENGINE_MAD
#endif

#include "arch/mad.hpp"
#include "sim/tensix/sfpu/engine/operands-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::sfpu::HWY_NAMESPACE {

constexpr uint32_t power_of_two(int n) { return static_cast<uint32_t>(127 + n) << 23; }

/// The significands' product with 26 fraction bits, the rest jammed into the lowest.
HWY_INLINE V jammed_product(V a, V b) {
  const V a_high = right<12>(with_hidden_one(a));
  const V b_high = right<12>(with_hidden_one(b));
  const V a_low = keep(a, 0xfff);
  const V b_low = keep(b, 0xfff);
  const V low = times(a_low, b_low);
  const V middle = plus(plus(times(a_high, b_low), times(a_low, b_high)), right<12>(low));
  const V dropped = hn::Or(keep(middle, 0xff), keep(low, 0xfff));
  return hn::Or(plus(left<4>(times(a_high, b_high)), right<8>(middle)), hn::Min(dropped, all(1)));
}

/// A term of the sum: shifted right and jammed, unless it vanishes, and negative if `signs` is.
HWY_INLINE V aligned(V term, V places, V signs) {
  const V shift = hn::Min(places, all(31));
  const V kept = right(term, shift);
  const V jammed = hn::Or(kept, hn::Min(hn::Min(minus(term, left(kept, shift)), kept), all(1)));
  return hn::IfNegativeThenElse(signs, minus(all(0), jammed), jammed);
}

/// A sum's magnitude. Wormhole loses bit 1 of it after a carry of two places.
template <Arch arch>
HWY_INLINE V size_of(V sum) {
  const V size = hn::Abs(sum);
  return arch == Arch::wormhole ? hn::AndNot(keep(right<27>(size), 2), size) : size;
}

/// Rounds `sum`, which counts units of 2^-26 at the biased exponent `scale`, to fp32.
template <Arch arch>
HWY_INLINE V rounded(V sum, V scale) {
  const V size = size_of<arch>(sum);
  const V nearest = bits(hn::ConvertTo(df, size));
  const V rebias = minus(scale, all(127 + 26));
  const V biased = plus(right<23>(nearest), rebias);
  V result = hn::IfThenElse(hn::Gt(biased, all(254)), all(exponent_mask), plus(nearest, left<23>(rebias)));
  if constexpr (arch == Arch::wormhole) {
    return hn::IfThenZeroElse(hn::Or(hn::Lt(biased, all(1)), equals(sum, 0)), hn::Or(result, sign(sum)));
  } else {
    const V truncated = truncated_float(size);
    const V tiny = hn::IfThenElseZero(equals(keep(truncated, fraction_mask), fraction_mask), all(smallest_normal_bits));
    result = hn::IfThenElse(hn::Lt(plus(right<23>(truncated), rebias), all(1)), tiny, result);
    return hn::IfThenZeroElse(equals(sum, 0), hn::Or(result, sign(sum)));
  }
}

/// Corrects `finite` in the lanes where an input is infinite or NaN, or the product overflows.
template <Arch arch>
HWY_INLINE V with_specials(V finite, V a, V b, V c, V product_exponent) {
  const V infinity = all(exponent_mask);
  const V product_sign = sign(hn::Xor(a, b));
  const V larger = hn::Max(magnitude(a), magnitude(b));
  const auto infinite_factor = hn::Eq(larger, infinity);
  const auto zero_factor = hn::Lt(hn::Min(magnitude(a), magnitude(b)), all(smallest_normal_bits));
  const auto overflows = hn::Gt(product_exponent, all(254));
  const auto opposed = hn::Eq(hn::Xor(c, product_sign), all(sign_mask | exponent_mask));
  const auto invalid = hn::Or(hn::Gt(larger, infinity), hn::And(infinite_factor, hn::Or(zero_factor, opposed)));
  const auto nan_addend = hn::Gt(magnitude(c), infinity);

  V result = hn::IfThenElse(hn::Or(infinite_factor, overflows), hn::Or(product_sign, infinity), finite);
  result = hn::IfThenElse(hn::Eq(magnitude(c), infinity), c, result);
  if constexpr (arch == Arch::blackhole) {
    return hn::IfThenElse(hn::Or(invalid, nan_addend), all(canonical_nan), result);
  } else {
    const V nan = hn::Or(keep(finite, fraction_mask), all(wormhole_nan));
    result = hn::IfThenElse(nan_addend, hn::Or(nan, sign(c)), result);
    return hn::IfThenElse(hn::Or(invalid, hn::And(opposed, overflows)), hn::Or(nan, product_sign), result);
  }
}

template <Arch arch>
HWY_INLINE V integer_mad(V a, V b, V c) {
  const V ea = exponent(a);
  const V eb = exponent(b);
  const V ec = exponent(c);
  const V nominal = minus(plus(ea, eb), all(127));
  const auto no_product = hn::Lt(hn::Min(minus(hn::Min(ea, eb), all(1)), nominal), all(0));
  const V ep = hn::IfThenZeroElse(no_product, hn::Min(nominal, all(255)));
  const V scale = hn::Max(ep, ec);
  const V product = hn::IfThenZeroElse(no_product, jammed_product(a, b));
  const V addend = hn::IfThenZeroElse(equals(ec, 0), left<3>(with_hidden_one(c)));

  const V product_signs = hn::Xor(a, b);
  V result = rounded<arch>(
      plus(aligned(product, minus(scale, ep), product_signs), aligned(addend, minus(scale, ec), c)), scale);
  if constexpr (arch == Arch::blackhole) {
    result = hn::IfThenElse(equals(hn::Or(product, addend), 0), sign(hn::And(product_signs, c)), result);
  }
  const bool all_finite = hn::AllFalse(di, equals(hn::Max(hn::Max(ea, eb), scale), 255));
  return all_finite ? result : with_specials<arch>(result, a, b, c, nominal);
}

/// Vectors that are left for `integer_mad`. Doing them together sets up its many constants once.
template <Arch arch>
class Leftovers {
 public:
  HWY_INLINE void add(const Operands& x, size_t lane) {
    lanes_[count_++] = static_cast<uint32_t>(lane);
    if (HWY_UNLIKELY(count_ == lanes_.size())) finish(x);
  }

  HWY_INLINE void finish(const Operands& x) {
    if (count_ != 0) compute(x, {lanes_.data(), count_});
    count_ = 0;
  }

 private:
  static HWY_NOINLINE void compute(const Operands x, std::span<const uint32_t> lanes) {
    for (const size_t i : lanes) put(integer_mad<arch>(get(x.a.at(i)), get(x.b.at(i)), get(x.c.at(i))), x.out + i);
  }

  std::array<uint32_t, 64> lanes_;
  size_t count_ = 0;
};

template <Arch arch>
HWY_NOINLINE void mad_in_integers(const Operands x) {
  Leftovers<arch> leftovers;
  for (size_t i = 0; i < x.lanes; i += hn::Lanes(di)) leftovers.add(x, i);
  leftovers.finish(x);
}

/// Whether `holds` in every lane whose result is wanted.
template <bool predicated, class Mask>
HWY_INLINE bool wherever_wanted(const Operands& x, size_t lane, Mask holds) {
  if constexpr (!predicated) return hn::AllTrue(di, holds);
  return hn::AllFalse(di, hn::AndNot(holds, hn::Lt(hn::Xor(get(x.wanted.at(lane)), all(x.inversion)), all(0))));
}

/// For a product that is exact in fp32, or an addend of zero. Results from `smallest` up, and zero, are IEEE's.
/// So are infinities where the product's own range cannot matter, which is where `smallest` is at its lowest.
template <Arch arch, bool predicated>
HWY_NOINLINE void mad_unfused(const Operands& given, uint32_t smallest) {
  const Operands x = given;  // A copy, which no store can be taken to change.
  const uint32_t too_large = smallest <= smallest_normal_bits + 1 ? exponent_mask + 1 : exponent_mask;
  Leftovers<arch> leftovers;
  for (size_t i = 0; i < x.lanes; i += hn::Lanes(di)) {
    const V a = get(x.a.at(i));
    const V b = get(x.b.at(i));
    const V result = bits(hn::Add(hn::Mul(real(a), real(b)), real(get(x.c.at(i)))));
    const auto ordinary = within(magnitude(result), smallest, too_large);
    if (hn::AllTrue(di, ordinary)) {
      put(result, x.out + i);
      continue;
    }
    // SFPMAD keeps a product whose nominal exponent is 0, which the host may have flushed.
    const auto zero = equals(magnitude(result), 0);
    const auto on_edge = equals(plus(keep(a, exponent_mask), keep(b, exponent_mask)), power_of_two(0));
    const auto flushed_too_soon = hn::AndNot(equals(hn::Min(magnitude(a), magnitude(b)), 0), on_edge);
    if (HWY_LIKELY(wherever_wanted<predicated>(x, i, hn::Or(hn::AndNot(flushed_too_soon, zero), ordinary)))) {
      put(arch == Arch::wormhole ? hn::IfThenZeroElse(zero, result) : result, x.out + i);
    } else {
      leftovers.add(x, i);
    }
  }
  leftovers.finish(x);
}

#if HWY_NATIVE_FMA

/// Uses the host's fused multiply-add for as long as each result is within a binade of its addend. The addend is then
/// the larger term or nearly so, and the bits that the adder drops lie below the two that rounding needs.
///
/// The bounds on c keep out the rules in which SFPMAD's range differs from IEEE's. Below 2^120, the product, which is
/// the result less c, is under 2^123, so its nominal exponent cannot overflow. From 2^-90, the result is normal, and a
/// product that SFPMAD drops for its exponent (under 2^-126) is far below a quarter of c's last place (2^-115), so
/// IEEE returns c as well. The tests "SFPMAD takes no short cut..." and "every vector form of SFPMAD..." probe this.
///
/// Returns the first lane that is left to do.
template <bool predicated>
HWY_INLINE size_t fused_while_exact(const Operands& x) {
  size_t i = 0;
  for (; i < x.lanes; i += hn::Lanes(di)) {
    const V c = get(x.c.at(i));
    const V result = bits(hn::MulAdd(real(get(x.a.at(i))), real(get(x.b.at(i))), real(c)));
    const auto near = within(minus(result, keep(c, ~fraction_mask)), 1 - (1U << 23), 2U << 23);
    if (!wherever_wanted<predicated>(x, i, hn::And(near, within(magnitude(c), power_of_two(-90), power_of_two(120)))))
      break;
    put(result, x.out + i);
  }
  return i;
}

/// Twice x, jammed to an integer: an odd number exactly where x is not whole.
HWY_INLINE F doubled_and_jammed(F x) { return hn::Add(hn::Floor(x), hn::Ceil(x)); }

/// The adder's own arithmetic, with floats to multiply, align and round. `scale` is the larger term's power of two.
///
/// It must lie in [2^-52, 2^124). The sum is under 6 times `scale`, so neither it nor the product can overflow. The
/// adder's unit, 2^-26 times `scale`, is normal, and so is every result but zero. A product that counts at all is at
/// least one unit, so its last bit, 46 places below a nominal exponent of at least -80, is no smaller than 2^-126: the
/// fused subtraction that recovers its rounding error is exact, and not flushed. The tests named above probe both ends.
template <Arch arch>
HWY_INLINE F scaled_mad(F a, F b, F c, V scale) {
  const F to_double_units = real(minus(all(power_of_two(25) + power_of_two(0)), scale));
  const F product = hn::Mul(a, b);
  const F product_high = hn::Mul(product, to_double_units);
  const F whole = hn::Round(product_high);
  const F rest = hn::MulAdd(hn::MulSub(a, b, product), to_double_units, hn::Sub(product_high, whole));
  const F addend = hn::Mul(c, to_double_units);
  const F kept_addend = hn::IfThenZeroElse(hn::Lt(hn::Abs(addend), hn::Set(df, 0.5F)), doubled_and_jammed(addend));

  // Beside 1.5 * 2^23, a small whole number can be read from a float's low bits.
  const V bias = all(bits_of(0x1.8p23F));
  const V large = minus(plus(left<1>(hn::ConvertTo(di, whole)), hn::ConvertTo(di, kept_addend)), bias);
  const V sum = plus(large, bits(hn::Add(doubled_and_jammed(rest), real(bias))));
  const V unit = minus(scale, all(26U << 23));
  if constexpr (arch == Arch::blackhole) return hn::Mul(hn::ConvertTo(df, sum), real(unit));
  return hn::Mul(hn::ConvertTo(df, size_of<arch>(sum)), real(hn::Or(unit, sign(sum))));
}

template <Arch arch, bool predicated>
HWY_NOINLINE void mad_float(const Operands& given) {
  const Operands x = given;
  Leftovers<arch> leftovers;
  for (size_t i = fused_while_exact<predicated>(x); i < x.lanes; i += hn::Lanes(di)) {
    const V a = get(x.a.at(i));
    const V b = get(x.b.at(i));
    const V c = get(x.c.at(i));
    // Unsigned, so that the NaN of infinity times zero is the largest whatever its sign.
    const auto product_scale = hn::BitCast(du, hn::Mul(real(keep(a, exponent_mask)), real(keep(b, exponent_mask))));
    const V scale = hn::BitCast(di, hn::Max(product_scale, hn::BitCast(du, keep(c, exponent_mask))));
    if (HWY_LIKELY(wherever_wanted<predicated>(x, i, within(scale, power_of_two(-52), power_of_two(124))))) {
      put(bits(scaled_mad<arch>(real(a), real(b), real(c), scale)), x.out + i);
    } else {
      leftovers.add(x, i);
    }
  }
  leftovers.finish(x);
}

#else

template <Arch arch, bool predicated>
HWY_INLINE void mad_float(const Operands& x) {
  mad_in_integers<arch>(x);
}

#endif

HWY_INLINE V grayskull_mad(V a, V b, V c, uint32_t offset) {
  const F sum = hn::Add(hn::Add(hn::Mul(real(flushed(a)), real(flushed(b))), real(flushed(c))), real(all(offset)));
  const auto nan = hn::Gt(magnitude(bits(sum)), all(exponent_mask));
  const auto nothing = equals(keep(hn::Or(hn::Or(a, b), hn::Or(c, all(offset))), exponent_mask), 0);
  const V result = hn::IfThenElse(nan, all(canonical_nan), keep(flushed(bits(sum)), grayskull_mask));
  return hn::IfThenElse(nothing, all(grayskull_zero_sum), result);
}

}  // namespace sfpusim::sfpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
