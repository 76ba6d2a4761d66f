// Dst: 1,024 rows of 16 halfwords, which are also 512 rows of 16 words.
#pragma once

#include <array>
#include <cstdint>

#include "sim/tensix/registers/dst_layout.hpp"

namespace sfpusim::tensix {

/// The hardware holds a bf16 as sign, mantissa, exponent. These go between that order and IEEE's.
constexpr uint16_t held_to_bf16(uint32_t held) { return (held & 0x8000) | (held & 0xff) << 7 | (held >> 8 & 0x7f); }
constexpr uint16_t bf16_to_held(uint32_t bf16) { return (bf16 & 0x8000) | (bf16 & 0x7f) << 8 | (bf16 >> 7 & 0xff); }

struct Dst {
  using Row = std::array<uint16_t, dst_columns>;

  /// Every halfword is kept as `held_to_bf16` of what the hardware holds, so that bf16 data, and the top half of fp32
  /// data, are in IEEE order. The low half of a 32-bit value is thus `bf16_to_held` of what is here.
  alignas(64) std::array<Row, dst_rows> rows{};
  /// ZEROACC clears these, and leaves the data.
  std::array<bool, dst_rows> valid{};

  bool remapped = false;        ///< Blackhole's DEST_ACCESS_CFG_remap_addrs.
  bool swizzled = false;        ///< Blackhole's DEST_ACCESS_CFG_swizzle_32b.
  bool narrow_is_wide = false;  ///< Bit 11 of DBG_FEATURE_DISABLE: the 16-bit view is the top half of the 32-bit one.

  // Indices into `rows` and `valid`. Four rows that start at a multiple of four always stay together.

  /// Of the top half of a 32-bit row. Its bottom half is `low_half` rows on.
  [[nodiscard]] constexpr uint32_t wide(uint32_t row) const {
    row = remap(row);
    return top_row_of(swizzled ? (row & 0x3f3) ^ ((row & 0x18) >> 1) ^ ((row & 4) << 1) : row);
  }
  [[nodiscard]] constexpr uint32_t narrow(uint32_t row) const { return narrow_is_wide ? wide(row) : remap(row); }

  // One element, at such an index. None of these looks at `valid`.

  /// 16 bits as the hardware holds them.
  [[nodiscard]] uint16_t held(uint32_t index, uint32_t column) const { return bf16_to_held(rows[index][column]); }
  void set_held(uint32_t index, uint32_t column, uint32_t held) { rows[index][column] = held_to_bf16(held); }

  /// An fp32 in IEEE order, or a sign-magnitude integer.
  [[nodiscard]] uint32_t word(uint32_t index, uint32_t column) const {
    return uint32_t{rows[index][column]} << 16 | held(index + low_half, column);
  }
  void set_word(uint32_t index, uint32_t column, uint32_t word) {
    rows[index][column] = word >> 16;
    set_held(index + low_half, column, word & 0xffff);
  }

 private:
  [[nodiscard]] constexpr uint32_t remap(uint32_t row) const {
    return remapped ? (row & 0x3c7) ^ ((row & 0x30) >> 1) ^ ((row & 8) << 2) : row % dst_rows;
  }
};

}  // namespace sfpusim::tensix
