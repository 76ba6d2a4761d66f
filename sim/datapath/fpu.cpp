// The FPU over Highway vectors.
#include "sim/datapath.hpp"
#include "sim/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/datapath/fpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/datapath/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE::datapath {
namespace {

HWY_INLINE Ints operand_significand(Ints word) { return hn::ShiftRight<13>(significand(word)); }

HWY_INLINE Ints with_sign_of(Ints word, Ints magnitude) {
  const Ints negative = hn::BroadcastSignBit(word);
  return hn::Sub(hn::Xor(magnitude, negative), negative);
}

HWY_INLINE Ints shift_ties_up(Ints value, Ints places) {
  return hn::ShiftRight<1>(hn::Add(hn::Shr(hn::Add(value, value), hn::Min(places, splat(31))), splat(1)));
}

HWY_INLINE Ints round_to_bf16_ties_away(Ints word) { return masked(hn::Add(word, splat(0x8000)), bf16_mask); }

/// `units` x 2^(exponent - 137), where `units` is small enough to convert exactly.
template <bool fp32_dest>
HWY_INLINE Ints to_dst(Ints units, Ints exponent, Arch arch) {
  const Ints exact = as_ints(hn::ConvertTo(floats, units));
  const Ints word = fp32_dest ? exact : round_to_bf16_ties_away(exact);
  const Ints field = hn::Add(exponent_of(word), hn::Sub(exponent, splat(137)));
  const Ints overflow = splat(fpu_overflow_keeps_fraction(arch) ? ~exponent_mask : sign_mask);
  const Ints kept = hn::IfThenElse(hn::Gt(field, splat(254)), overflow, splat(~exponent_mask));
  const Ints result = hn::Or(hn::And(word, kept), hn::ShiftLeft<23>(hn::Min(field, splat(255))));
  return hn::IfThenZeroElse(hn::Or(is_zero(units), hn::Lt(field, splat(1))), result);
}

/// The sum in last places of the larger operand, whose exponent is `exponent`.
HWY_INLINE Ints aligned_sum(Ints a, Ints b, Ints exponent) {
  const Ints left = shift_ties_up(operand_significand(a), hn::Sub(exponent, exponent_of(a)));
  const Ints right = shift_ties_up(operand_significand(b), hn::Sub(exponent, exponent_of(b)));
  return hn::Add(with_sign_of(a, left), with_sign_of(b, right));
}

/// Adds `term` x 2^(term_exponent - 150) to Dst.
template <bool fp32_dest>
HWY_INLINE Ints merge(Ints term, Ints term_exponent, Ints dst, Arch arch) {
  const Ints exponent = hn::Max(term_exponent, exponent_of(dst));
  const Ints incoming = shift_ties_up(term, hn::Sub(exponent, term_exponent));
  const Ints held = shift_ties_up(significand(dst), hn::Sub(exponent, exponent_of(dst)));
  if constexpr (!fp32_dest) {
    const Ints narrow_incoming = hn::ShiftRight<13>(hn::Add(incoming, splat(0x1000)));
    const Ints narrow_held = hn::ShiftRight<13>(hn::Add(held, splat(0x1000)));
    return to_dst<false>(hn::Add(narrow_incoming, with_sign_of(dst, narrow_held)), exponent, arch);
  }
  const Ints sum = hn::Add(incoming, with_sign_of(dst, held));
  // The host converts to nearest-even, so the one or two bits above 24 are rounded away first.
  const Ints excess = hn::Min(hn::ShiftRight<24>(hn::Abs(sum)), splat(2));
  const Ints rounded = with_sign_of(sum, hn::Shl(hn::Shr(hn::Add(hn::Abs(sum), excess), excess), excess));
  const Ints erratum = hn::IfThenElseZero(hn::Eq(sum, splat(~0U)), splat(fpu_has_minus_one_erratum(arch) ? 27 : 0));
  return to_dst<true>(rounded, hn::Add(hn::Sub(exponent, splat(13)), erratum), arch);
}

/// The product's nominal exponent, or 0 if a factor is zero.
HWY_INLINE Ints product_exponent(Ints a, Ints b) {
  const Ints sum = hn::Sub(hn::Add(exponent_of(a), exponent_of(b)), splat(127));
  return hn::IfThenZeroElse(is_zero(hn::Min(exponent_of(a), exponent_of(b))), sum);
}

template <bool fp32_dest>
Ints accumulate_product(Ints a, Ints b, Ints dst, const FpuSetup& setup) {
  for (size_t i = 0; i < static_cast<size_t>(setup.fidelity); ++i) {
    const MultiplyPhase& phase = multiply_phases[i];
    const Ints exponent = hn::Max(hn::Sub(product_exponent(a, b), splat(phase.exponent_drop)), splat(0));
    const Ints product =
        hn::Mul(masked(operand_significand(a), phase.a_bits), masked(operand_significand(b), phase.b_bits));
    const Ints term = with_sign_of(hn::Xor(a, b), hn::ShiftLeftSame(product, 3 + phase.exponent_drop));
    dst = merge<fp32_dest>(hn::IfThenZeroElse(is_zero(exponent), term), exponent, dst, setup.arch);
  }
  return dst;
}

/// The significand in [1, 2), cut to the fraction bits in `kept`.
HWY_INLINE Floats leading_bits(Ints word, uint32_t kept) {
  return as_floats(hn::Or(masked(word, kept), splat(bits_of(1))));
}

/// A later phase of `significand_product`. A 16-bit Dst first rounds the term at 11 bits of `sum`. Adding `tie` of
/// its leading power of two has that effect, because the rounding to 8 bits cuts off whatever lies below.
template <bool fp32_dest>
HWY_INLINE Floats add_phase(Floats sum, Floats a, Floats b, Floats tie) {
  const Floats exact = hn::MulAdd(a, b, sum);
  if constexpr (fp32_dest) return exact;
  const Floats power = as_floats(masked(as_ints(sum), exponent_mask));
  return as_floats(round_to_bf16_ties_away(as_ints(hn::MulAdd(power, tie, exact))));
}

/// The product of the significands into a cleared Dst. Every float operation here is exact, fused or not.
template <bool fp32_dest>
HWY_INLINE Ints significand_product(Ints a, Ints b, Fidelity fidelity) {
  const Floats a_high = leading_bits(a, 0x78'0000);
  const Floats b_high = leading_bits(b, 0x7e'0000);
  const Floats a_low = hn::Sub(leading_bits(a, 0x7f'c000), a_high);
  const Floats b_low = hn::Sub(leading_bits(b, 0x7f'e000), b_high);
  // Ties go toward +infinity, which for a negative product is down in magnitude.
  const Floats tie = as_floats(hn::Sub(splat(bits_of(0x1p-11F)), masked(hn::BroadcastSignBit(hn::Xor(a, b)), 0x2000)));
  Floats sum = hn::Mul(a_high, b_high);
  if constexpr (!fp32_dest) sum = as_floats(round_to_bf16_ties_away(as_ints(sum)));
  if (fidelity >= Fidelity::hifi2) sum = add_phase<fp32_dest>(sum, a_low, b_high, tie);
  if (fidelity >= Fidelity::hifi3) sum = add_phase<fp32_dest>(sum, a_high, b_low, tie);
  if (fidelity >= Fidelity::hifi4) sum = add_phase<fp32_dest>(sum, a_low, b_low, tie);
  return as_ints(sum);
}

template <bool fp32_dest>
HWY_INLINE Ints product(Ints a, Ints b, const FpuSetup& setup) {
  const Ints exponent = product_exponent(a, b);
  const auto not_zero = hn::Gt(exponent, splat(0));
  // Between these limits no phase underflows and no carry overflows, so the exponent can be put on afterwards.
  const auto extreme = hn::Or(hn::And(not_zero, hn::Lt(exponent, splat(13))), hn::Gt(exponent, splat(252)));
  if (HWY_UNLIKELY(!hn::AllFalse(ints, extreme))) return accumulate_product<fp32_dest>(a, b, splat(0), setup);
  const Ints magnitude =
      hn::Add(significand_product<fp32_dest>(a, b, setup.fidelity), hn::ShiftLeft<23>(hn::Sub(exponent, splat(127))));
  return hn::IfThenElseZero(not_zero, hn::Or(magnitude, masked(hn::Xor(a, b), sign_mask)));
}

template <bool fp32_dest, bool accumulate>
void run_fpu(FpuOp op, FpuSetup setup, const uint32_t* a, const uint32_t* b, uint32_t* dst, size_t count) {
  if (op == FpuOp::mul) {
    for (size_t i = 0; i < count; i += hn::Lanes(ints)) {
      store(accumulate ? accumulate_product<fp32_dest>(load(a + i), load(b + i), load(dst + i), setup)
                       : product<fp32_dest>(load(a + i), load(b + i), setup),
            dst + i);
    }
    return;
  }
  const Ints negate = splat(op == FpuOp::sub ? sign_mask : 0);
  for (size_t i = 0; i < count; i += hn::Lanes(ints)) {
    const Ints left = load(a + i);
    const Ints right = hn::Xor(load(b + i), negate);
    const Ints exponent = hn::Max(exponent_of(left), exponent_of(right));
    const Ints sum = aligned_sum(left, right, exponent);
    store(accumulate ? merge<fp32_dest>(hn::ShiftLeft<13>(sum), exponent, load(dst + i), setup.arch)
                     : to_dst<fp32_dest>(sum, exponent, setup.arch),
          dst + i);
  }
}

}  // namespace
}  // namespace sfpusim::HWY_NAMESPACE::datapath

namespace sfpusim::HWY_NAMESPACE {

void fpu_lanes(FpuOp op, const FpuSetup& setup, bool accumulate, const uint32_t* a, const uint32_t* b,
               std::span<uint32_t> dst) {
  using datapath::run_fpu;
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
