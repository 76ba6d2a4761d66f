#include "sim/tensix/unpack/convert.hpp"

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/unpack/convert.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/registers/conversions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

void add_zero(In in, Out out, uint32_t kept) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(di)) {
    put(without_nan(flushed_to_zero(keep(get(&in[i]), kept))), &out[i]);
  }
}

}  // namespace

void unpack_lanes(const Unpacking& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  const bool flushes = how.path == UnpackPath::mova2d && !how.keep_denormals;
  if (how.path == UnpackPath::to_dest || is_integer(how.dtype)) {
    copy(in, out);
  } else if (how.path == UnpackPath::elwadd) {
    add_zero(in, out, how.fp32_dest ? tf32_mask : bf16_mask);
  } else if (how.dtype == DType::float32 && !how.fp32_dest) {
    narrow(in, out, bf16_mask, flushes ? 0 : sign_mask);
  } else {
    narrow(in, out, tf32_mask, flushes ? 0 : tf32_mask);
  }
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(unpack_lanes);

void unpack_words(const Unpacking& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(unpack_lanes)(how, in, out);
}

}  // namespace sfpusim
#endif
