#include "sim/tensix/pack/convert.hpp"

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/pack/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/registers/conversions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

void round_ties_away(In in, Out out, DType dtype, bool flush_first) {
  const uint32_t last_place = 1 << (23 - fraction_bits(dtype));
  for (size_t i = 0; i < out.size(); i += hn::Lanes(di)) {
    const V words = without_nan(flush_first ? flushed_to_zero(get(&in[i])) : get(&in[i]));
    put(flushed_to_zero(keep(hn::Add(words, all(last_place / 2)), ~(last_place - 1))), &out[i]);
  }
}

void convert_to_intermediate(const Packing& how, In in, Out out) {
  if (is_32_bit(how.intermediate) && is_32_bit(how.dtype)) {
    copy(in, out);
  } else if (how.intermediate == DType::uint16) {
    narrow(in, out, 0xffff, 0xffff);
  } else if (is_32_bit(how.intermediate) || (how.intermediate == DType::bfloat16 && packer_keeps_bf16(how.arch))) {
    narrow(in, out, bf16_mask, bf16_mask);
  } else {
    round_ties_away(in, out, how.intermediate, !how.fp32_dest);
  }
}

}  // namespace

void pack_lanes(const Packing& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  convert_to_intermediate(how, in, out);
  if (is_block_float(how.dtype)) share_exponents<true>(out, out, how.dtype);
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(pack_lanes);

void pack_words(const Packing& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(pack_lanes)(how, in, out);
}

}  // namespace sfpusim
#endif
