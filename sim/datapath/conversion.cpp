// The unpacker, the packer and the host's conversions over Highway vectors.
#include <algorithm>

#include "sim/datapath.hpp"
#include "sim/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/datapath/conversion.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/datapath/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace datapath {
namespace {

using In = std::span<const uint32_t>;
using Out = std::span<uint32_t>;

HWY_INLINE auto is_nan(Ints words) { return hn::Gt(masked(words, ~sign_mask), splat(exponent_mask)); }
HWY_INLINE Ints flushed(Ints words) { return hn::IfThenZeroElse(has_zero_exponent(words), words); }
HWY_INLINE Ints without_nan(Ints words) {
  return hn::AndNot(hn::IfThenElseZero(is_nan(words), splat(fraction_mask)), words);
}

void copy(In in, Out out) {
  if (in.data() != out.data()) std::ranges::copy(in, out.begin());
}

/// Keeps the bits in `kept`, or those in `kept_if_tiny` where the exponent field is zero.
void narrow(In in, Out out, uint32_t kept, uint32_t kept_if_tiny) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(ints)) {
    const Ints words = load(&in[i]);
    store(hn::And(words, hn::IfThenElse(has_zero_exponent(words), splat(kept_if_tiny), splat(kept))), &out[i]);
  }
}

void add_zero(In in, Out out, uint32_t kept) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(ints)) {
    store(without_nan(flushed(masked(load(&in[i]), kept))), &out[i]);
  }
}

void round_ties_away(In in, Out out, DType dtype, bool flush_first) {
  const uint32_t last_place = 1 << (23 - fraction_bits(dtype));
  for (size_t i = 0; i < out.size(); i += hn::Lanes(ints)) {
    const Ints words = without_nan(flush_first ? flushed(load(&in[i])) : load(&in[i]));
    store(flushed(masked(hn::Add(words, splat(last_place / 2)), ~(last_place - 1))), &out[i]);
  }
}

void round_as_torch(In in, Out out) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(ints)) {
    const Ints words = load(&in[i]);
    const Ints nearest = hn::Add(words, hn::Add(splat(0x7fff), masked(hn::ShiftRight<16>(words), 1)));
    const Ints nan = hn::Or(words, hn::IfThenElseZero(is_zero(masked(words, 0x7f'0000)), splat(0x40'0000)));
    store(masked(hn::IfThenElse(is_nan(words), nan, nearest), bf16_mask), &out[i]);
  }
}

HWY_INLINE Ints shared_exponent(const uint32_t* block) {
  Ints largest = splat(0);
  for (size_t i = 0; i < block_size; i += hn::Lanes(ints)) largest = hn::Max(largest, exponent_of(load(block + i)));
  return hn::MaxOfLanes(ints, largest);
}

/// Encodes each block and decodes it again, by the packer's rule or the host's.
template <bool packer>
void share_exponents(In in, Out out, DType dtype) {
  const int dropped = packer ? 17 : 23 - fraction_bits(dtype);
  const Ints largest = splat((1 << (24 - dropped)) - 1);
  const uint32_t kept = packer && dtype == DType::bfloat4_b ? 0x70 : 0x7f;
  for (size_t block = 0; block < out.size(); block += block_size) {
    const Ints exponent = shared_exponent(&in[block]);
    const Ints scale = hn::ShiftLeft<23>(hn::Sub(exponent, splat(150 - dropped)));
    for (size_t i = block; i < block + block_size; i += hn::Lanes(ints)) {
      const Ints words = load(&in[i]);
      const Ints aligned = hn::Shr(significand(words), hn::Min(hn::Sub(exponent, exponent_of(words)), splat(31)));
      const Ints tie_up = packer ? splat(1) : masked(hn::ShiftRightSame(aligned, dropped), 1);
      const Ints biased = hn::Add(aligned, hn::Add(splat((1 << (dropped - 1)) - 1), tie_up));
      const Ints magnitude = masked(hn::Min(hn::ShiftRightSame(biased, dropped), largest), kept);
      const Ints value = hn::Add(as_ints(hn::ConvertTo(floats, magnitude)), scale);
      store(hn::IfThenZeroElse(is_zero(magnitude), hn::Or(value, masked(words, sign_mask))), &out[i]);
    }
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
}  // namespace datapath

void unpack_lanes(const Unpacking& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  const bool flushes = how.path == UnpackPath::mova2d && !how.keep_denormals;
  if (how.path == UnpackPath::to_dest || is_integer(how.dtype)) {
    datapath::copy(in, out);
  } else if (how.path == UnpackPath::elwadd) {
    datapath::add_zero(in, out, how.fp32_dest ? tf32_mask : bf16_mask);
  } else if (how.dtype == DType::float32 && !how.fp32_dest) {
    datapath::narrow(in, out, bf16_mask, flushes ? 0 : sign_mask);
  } else {
    datapath::narrow(in, out, tf32_mask, flushes ? 0 : tf32_mask);
  }
}

void pack_lanes(const Packing& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  datapath::convert_to_intermediate(how, in, out);
  if (is_block_float(how.dtype)) datapath::share_exponents<true>(out, out, how.dtype);
}

void host_convert_lanes(DType dtype, std::span<const uint32_t> in, std::span<uint32_t> out) {
  if (dtype == DType::bfloat16) {
    datapath::round_as_torch(in, out);
  } else if (is_block_float(dtype)) {
    datapath::share_exponents<false>(in, out, dtype);
  } else {
    datapath::copy(in, out);
  }
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(unpack_lanes);
HWY_EXPORT(pack_lanes);
HWY_EXPORT(host_convert_lanes);

void unpack_words(const Unpacking& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(unpack_lanes)(how, in, out);
}

void pack_words(const Packing& how, std::span<const uint32_t> in, std::span<uint32_t> out) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(pack_lanes)(how, in, out);
}

void host_convert_words(DType dtype, std::span<const uint32_t> in, std::span<uint32_t> out) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(host_convert_lanes)(dtype, in, out);
}

}  // namespace sfpusim
#endif
