// Fields of a 32-bit word.
#pragma once

#include <cstdint>

namespace sfpusim {

constexpr uint32_t bit_field(uint32_t word, int high, int low) { return (word >> low) & ((2U << (high - low)) - 1); }
constexpr bool bit_set(uint32_t word, int position) { return ((word >> position) & 1) != 0; }

constexpr uint32_t sign_extended(uint32_t value, int bits) {
  return static_cast<uint32_t>(static_cast<int32_t>(value << (32 - bits)) >> (32 - bits));
}

}  // namespace sfpusim
