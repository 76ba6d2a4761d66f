#include "sim/tensor/host_convert.hpp"

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensor/host_convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/registers/conversions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

void round_as_torch(In in, Out out) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(di)) {
    const V words = get(&in[i]);
    const V nearest = hn::Add(words, hn::Add(all(0x7fff), keep(hn::ShiftRight<16>(words), 1)));
    const V nan = hn::Or(words, hn::IfThenElseZero(equals(keep(words, 0x7f'0000), 0), all(0x40'0000)));
    put(keep(hn::IfThenElse(is_nan(words), nan, nearest), bf16_mask), &out[i]);
  }
}

}  // namespace

void host_convert_lanes(DType dtype, std::span<const uint32_t> in, std::span<uint32_t> out) {
  if (dtype == DType::bfloat16) {
    round_as_torch(in, out);
  } else if (is_block_float(dtype)) {
    share_exponents<false>(in, out, dtype);
  } else {
    copy(in, out);
  }
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(host_convert_lanes);

void host_convert_words(DType dtype, std::span<const uint32_t> in, std::span<uint32_t> out) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(host_convert_lanes)(dtype, in, out);
}

}  // namespace sfpusim
#endif
