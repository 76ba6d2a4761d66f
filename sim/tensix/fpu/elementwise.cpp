#include "sim/tensix/fpu/elementwise.hpp"

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/fpu/elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/words-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

using namespace word_lanes::HWY_NAMESPACE;

HWY_INLINE V operand_significand(V word) { return hn::ShiftRight<13>(significand(word)); }

HWY_INLINE V with_sign_of(V word, V magnitude) {
  const V negative = hn::BroadcastSignBit(word);
  return hn::Sub(hn::Xor(magnitude, negative), negative);
}

HWY_INLINE V shift_ties_up(V value, V places) {
  return hn::ShiftRight<1>(hn::Add(hn::Shr(hn::Add(value, value), hn::Min(places, all(31))), all(1)));
}

HWY_INLINE V round_to_bf16_ties_away(V word) { return keep(hn::Add(word, all(0x8000)), bf16_mask); }

/// `units` x 2^(scale - 137), where `units` is small enough to convert exactly.
template <bool fp32_dest>
HWY_INLINE V to_dst(V units, V scale, Arch arch) {
  const V exact = bits(hn::ConvertTo(df, units));
  const V word = fp32_dest ? exact : round_to_bf16_ties_away(exact);
  const V field = hn::Add(exponent(word), hn::Sub(scale, all(137)));
  const V overflow = all(fpu_overflow_keeps_fraction(arch) ? ~exponent_mask : sign_mask);
  const V kept = hn::IfThenElse(hn::Gt(field, all(254)), overflow, all(~exponent_mask));
  const V result = hn::Or(hn::And(word, kept), hn::ShiftLeft<23>(hn::Min(field, all(255))));
  return hn::IfThenZeroElse(hn::Or(equals(units, 0), hn::Lt(field, all(1))), result);
}

/// The sum in last places of the larger operand, whose exponent is `exponent`.
HWY_INLINE V aligned_sum(V a, V b, V scale) {
  const V left = shift_ties_up(operand_significand(a), hn::Sub(scale, exponent(a)));
  const V right = shift_ties_up(operand_significand(b), hn::Sub(scale, exponent(b)));
  return hn::Add(with_sign_of(a, left), with_sign_of(b, right));
}

/// Adds `term` x 2^(term_exponent - 150) to Dst.
template <bool fp32_dest>
HWY_INLINE V merge(V term, V term_exponent, V dst, Arch arch) {
  const V scale = hn::Max(term_exponent, exponent(dst));
  const V incoming = shift_ties_up(term, hn::Sub(scale, term_exponent));
  const V held = shift_ties_up(significand(dst), hn::Sub(scale, exponent(dst)));
  if constexpr (!fp32_dest) {
    const V narrow_incoming = hn::ShiftRight<13>(hn::Add(incoming, all(0x1000)));
    const V narrow_held = hn::ShiftRight<13>(hn::Add(held, all(0x1000)));
    return to_dst<false>(hn::Add(narrow_incoming, with_sign_of(dst, narrow_held)), scale, arch);
  }
  const V sum = hn::Add(incoming, with_sign_of(dst, held));
  // The host converts to nearest-even, so the one or two bits above 24 are rounded away first.
  const V excess = hn::Min(hn::ShiftRight<24>(hn::Abs(sum)), all(2));
  const V rounded = with_sign_of(sum, hn::Shl(hn::Shr(hn::Add(hn::Abs(sum), excess), excess), excess));
  const V erratum = hn::IfThenElseZero(hn::Eq(sum, all(~0U)), all(fpu_has_minus_one_erratum(arch) ? 27 : 0));
  return to_dst<true>(rounded, hn::Add(hn::Sub(scale, all(13)), erratum), arch);
}

/// The product's nominal exponent, or 0 if a factor is zero.
HWY_INLINE V product_exponent(V a, V b) {
  const V sum = hn::Sub(hn::Add(exponent(a), exponent(b)), all(127));
  return hn::IfThenZeroElse(equals(hn::Min(exponent(a), exponent(b)), 0), sum);
}

template <bool fp32_dest>
V accumulate_product(V a, V b, V dst, const FpuSetup& setup) {
  for (size_t i = 0; i < static_cast<size_t>(setup.fidelity); ++i) {
    const MultiplyPhase& phase = multiply_phases[i];
    const V scale = hn::Max(hn::Sub(product_exponent(a, b), all(phase.exponent_drop)), all(0));
    const V product = hn::Mul(keep(operand_significand(a), phase.a_bits), keep(operand_significand(b), phase.b_bits));
    const V term = with_sign_of(hn::Xor(a, b), hn::ShiftLeftSame(product, 3 + phase.exponent_drop));
    dst = merge<fp32_dest>(hn::IfThenZeroElse(equals(scale, 0), term), scale, dst, setup.arch);
  }
  return dst;
}

/// The significand in [1, 2), cut to the fraction bits in `kept`.
HWY_INLINE F leading_bits(V word, uint32_t kept) { return real(hn::Or(keep(word, kept), all(bits_of(1)))); }

/// A later phase of `significand_product`. A 16-bit Dst first rounds the term at 11 bits of `sum`. Adding `tie` of
/// its leading power of two has that effect, because the rounding to 8 bits cuts off whatever lies below.
template <bool fp32_dest>
HWY_INLINE F add_phase(F sum, F a, F b, F tie) {
  const F exact = hn::MulAdd(a, b, sum);
  if constexpr (fp32_dest) return exact;
  const F power = real(keep(bits(sum), exponent_mask));
  return real(round_to_bf16_ties_away(bits(hn::MulAdd(power, tie, exact))));
}

/// The product of the significands into a cleared Dst. Every float operation here is exact, fused or not.
template <bool fp32_dest>
HWY_INLINE V significand_product(V a, V b, Fidelity fidelity) {
  const F a_high = leading_bits(a, 0x78'0000);
  const F b_high = leading_bits(b, 0x7e'0000);
  const F a_low = hn::Sub(leading_bits(a, 0x7f'c000), a_high);
  const F b_low = hn::Sub(leading_bits(b, 0x7f'e000), b_high);
  // Ties go toward +infinity, which for a negative product is down in magnitude.
  const F tie = real(hn::Sub(all(bits_of(0x1p-11F)), keep(hn::BroadcastSignBit(hn::Xor(a, b)), 0x2000)));
  F sum = hn::Mul(a_high, b_high);
  if constexpr (!fp32_dest) sum = real(round_to_bf16_ties_away(bits(sum)));
  if (fidelity >= Fidelity::hifi2) sum = add_phase<fp32_dest>(sum, a_low, b_high, tie);
  if (fidelity >= Fidelity::hifi3) sum = add_phase<fp32_dest>(sum, a_high, b_low, tie);
  if (fidelity >= Fidelity::hifi4) sum = add_phase<fp32_dest>(sum, a_low, b_low, tie);
  return bits(sum);
}

template <bool fp32_dest>
HWY_INLINE V product(V a, V b, const FpuSetup& setup) {
  const V scale = product_exponent(a, b);
  const auto not_zero = hn::Gt(scale, all(0));
  // Between these limits no phase underflows and no carry overflows, so the exponent can be put on afterwards.
  const auto extreme = hn::Or(hn::And(not_zero, hn::Lt(scale, all(13))), hn::Gt(scale, all(252)));
  if (HWY_UNLIKELY(!hn::AllFalse(di, extreme))) return accumulate_product<fp32_dest>(a, b, all(0), setup);
  const V magnitude =
      hn::Add(significand_product<fp32_dest>(a, b, setup.fidelity), hn::ShiftLeft<23>(hn::Sub(scale, all(127))));
  return hn::IfThenElseZero(not_zero, hn::Or(magnitude, keep(hn::Xor(a, b), sign_mask)));
}

template <bool fp32_dest, bool accumulate>
void run_fpu(FpuOp op, FpuSetup setup, const uint32_t* a, const uint32_t* b, uint32_t* dst, size_t count) {
  if (op == FpuOp::mul) {
    for (size_t i = 0; i < count; i += hn::Lanes(di)) {
      put(accumulate ? accumulate_product<fp32_dest>(get(a + i), get(b + i), get(dst + i), setup)
                     : product<fp32_dest>(get(a + i), get(b + i), setup),
          dst + i);
    }
    return;
  }
  const V negate = all(op == FpuOp::sub ? sign_mask : 0);
  for (size_t i = 0; i < count; i += hn::Lanes(di)) {
    const V left = get(a + i);
    const V right = hn::Xor(get(b + i), negate);
    const V scale = hn::Max(exponent(left), exponent(right));
    const V sum = aligned_sum(left, right, scale);
    put(accumulate ? merge<fp32_dest>(hn::ShiftLeft<13>(sum), scale, get(dst + i), setup.arch)
                   : to_dst<fp32_dest>(sum, scale, setup.arch),
        dst + i);
  }
}

}  // namespace

void fpu_lanes(FpuOp op, const FpuSetup& setup, bool accumulate, const uint32_t* a, const uint32_t* b,
               std::span<uint32_t> dst) {
  const auto run = setup.fp32_dest ? (accumulate ? run_fpu<true, true> : run_fpu<true, false>)
                                   : (accumulate ? run_fpu<false, true> : run_fpu<false, false>);
  run(op, setup, a, b, dst.data(), dst.size());
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(fpu_lanes);

void fpu_words(FpuOp op, const FpuSetup& setup, std::span<const uint32_t> a, std::span<const uint32_t> b,
               std::span<uint32_t> dst) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(fpu_lanes)(op, setup, false, a.data(), b.data(), dst);
}

void fpu_accumulate_words(FpuOp op, const FpuSetup& setup, std::span<const uint32_t> a, std::span<const uint32_t> b,
                          std::span<uint32_t> dst) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(fpu_lanes)(op, setup, true, a.data(), b.data(), dst);
}

}  // namespace sfpusim
#endif
