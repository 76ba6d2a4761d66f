#include "sim/tensix/fpu/elementwise.hpp"

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/fpu/elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/fpu/adder-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

using namespace tensix::matrix::HWY_NAMESPACE;

template <bool fp32_dest>
V accumulate_product(V a, V b, V dst, const FpuSetup& setup) {
  for (size_t i = 0; i < static_cast<size_t>(setup.fidelity); ++i) {
    dst = merge<fp32_dest>(dst, setup.arch, product_term(a, b, multiply_phases[i])).word;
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
    put(accumulate ? merge<fp32_dest>(get(dst + i), setup.arch, sum_term(left, right)).word
                   : to_dst<fp32_dest>(aligned_sum(left, right, scale), scale, setup.arch),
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
