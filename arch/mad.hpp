// SFPMAD, one lane at a time. This is its definition; the engine's vector forms are tested against it.
#pragma once

#include <cstdint>

#include "arch/chip.hpp"
#include "base/float_bits.hpp"

namespace sfpusim {

/// a * b + c on fp32 bits. A Grayskull register is the top 19 of them.
uint32_t mad(uint32_t a, uint32_t b, uint32_t c, Arch arch);

/// Grayskull's, with the further addend of 0 or +-0.5 that its instructions can ask for.
uint32_t grayskull_mad(uint32_t a, uint32_t b, uint32_t c, float offset);

inline constexpr uint32_t canonical_nan = 0x7fc0'0000;
inline constexpr uint32_t wormhole_nan = 0x7f80'0001;  ///< Before its sign and the fraction bits that leak into it.

inline constexpr int grayskull_shift = 13;  ///< Where a Grayskull register's lowest bit is in a word.
inline constexpr uint32_t grayskull_mask = ~0U << grayskull_shift;
inline constexpr uint32_t grayskull_zero_sum = 0x00c0'0000;  ///< What 0 * 0 + 0 gives in the vendor's own tests.

}  // namespace sfpusim
