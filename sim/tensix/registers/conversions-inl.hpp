// What the conversions into and out of registers share. It is included once for each SIMD target.
#if defined(SFPUSIM_REGISTERS_CONVERSIONS) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_REGISTERS_CONVERSIONS
#undef SFPUSIM_REGISTERS_CONVERSIONS
#else
#define SFPUSIM_REGISTERS_CONVERSIONS
#endif

#include <algorithm>
#include <span>

#include "arch/conversion.hpp"
#include "base/words-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {

using namespace word_lanes::HWY_NAMESPACE;

using In = std::span<const uint32_t>;
using Out = std::span<uint32_t>;

inline void copy(In in, Out out) {
  if (in.data() != out.data()) std::ranges::copy(in, out.begin());
}

/// Keeps the bits in `kept`, or those in `kept_if_tiny` where the exponent field is zero.
inline void narrow(In in, Out out, uint32_t kept, uint32_t kept_if_tiny) {
  for (size_t i = 0; i < out.size(); i += hn::Lanes(di)) {
    const V words = get(&in[i]);
    put(hn::And(words, hn::IfThenElse(has_zero_exponent(words), all(kept_if_tiny), all(kept))), &out[i]);
  }
}

HWY_INLINE V shared_exponent(const uint32_t* block) {
  V largest = all(0);
  for (size_t i = 0; i < bfp_block_size; i += hn::Lanes(di)) largest = hn::Max(largest, exponent(get(block + i)));
  return hn::MaxOfLanes(di, largest);
}

/// Encodes each block and decodes it again, by the packer's rule or the host's.
template <bool packer>
void share_exponents(In in, Out out, DType dtype) {
  const int dropped = packer ? 17 : 23 - fraction_bits(dtype);
  const V largest = all((1 << (24 - dropped)) - 1);
  const uint32_t kept = packer && dtype == DType::bfloat4_b ? 0x70 : 0x7f;
  for (size_t block = 0; block < out.size(); block += bfp_block_size) {
    const V shared = shared_exponent(&in[block]);
    const V scale = hn::ShiftLeft<23>(hn::Sub(shared, all(150 - dropped)));
    for (size_t i = block; i < block + bfp_block_size; i += hn::Lanes(di)) {
      const V words = get(&in[i]);
      const V aligned = hn::Shr(significand(words), hn::Min(hn::Sub(shared, exponent(words)), all(31)));
      const V tie_up = packer ? all(1) : keep(hn::ShiftRightSame(aligned, dropped), 1);
      const V biased = hn::Add(aligned, hn::Add(all((1 << (dropped - 1)) - 1), tie_up));
      const V magnitude = keep(hn::Min(hn::ShiftRightSame(biased, dropped), largest), kept);
      const V value = hn::Add(bits(hn::ConvertTo(df, magnitude)), scale);
      put(hn::IfThenZeroElse(equals(magnitude, 0), hn::Or(value, keep(words, sign_mask))), &out[i]);
    }
  }
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
