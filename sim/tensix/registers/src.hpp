// SrcA and SrcB: two banks each, which an unpacker and the matrix unit pass back and forth.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "arch/config/field.hpp"

namespace sfpusim::tensix {

inline constexpr uint32_t src_rows = 64;
inline constexpr int src_a = 0;  ///< Indices into Registers::src, which are also those of the unpackers.
inline constexpr int src_b = 1;

/// The hardware's 19 bits are sign, ten of mantissa, eight of exponent. Here they are the top of a word, in fp32's
/// order. So bf16 and TF32 are plain IEEE, and an fp16 or an int8 has its 5-bit exponent in bits 27:23.
constexpr uint32_t src_to_held(uint32_t word) {
  return word >> 31 << 18 | (word >> 13 & 0x3ff) << 8 | (word >> 23 & 0xff);
}
constexpr uint32_t held_to_src(uint32_t held) {
  return held >> 18 << 31 | (held & 0xff) << 23 | (held >> 8 & 0x3ff) << 13;
}

struct SrcBank {
  using Row = std::array<uint32_t, 16>;

  alignas(64) std::array<Row, src_rows> rows{};
  /// Whoever changes `rows` adds one, so that the matrix unit can keep what it derives from them.
  uint64_t version = 0;
  uint64_t zero_at = ~uint64_t{0};                       ///< The version at which `fill` last cleared it.
  bool data_valid = false;                               ///< It is the matrix unit's, and not the unpacker's.
  config::DataFormat format = config::DataFormat::bf16;  ///< What the unpacker last wrote.

  /// Kernels clear the same bank again and again.
  void fill(uint32_t word) {
    if (word != 0) {
      for (Row& row : rows) row.fill(word);
    } else if (zero_at != version) {
      std::memset(&rows, 0, sizeof rows);
    }
    ++version;
    if (word == 0) zero_at = version;
  }
};

struct Src {
  std::array<SrcBank, 2> banks;
  uint32_t unpacker_bank = 0;
  uint32_t matrix_bank = 0;

  SrcBank& for_unpacker() { return banks[unpacker_bank]; }
  SrcBank& for_matrix_unit() { return banks[matrix_bank]; }
};

}  // namespace sfpusim::tensix
