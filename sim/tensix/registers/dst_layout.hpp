// The shape of Dst, the formats in which it is read and written, and the order of its bits.
#pragma once

#include <cstdint>

namespace sfpusim {

inline constexpr int dst_columns = 16;
inline constexpr int dst_tile_rows = 64;
inline constexpr uint32_t dst_rows = 1024;

/// Mod0 of SFPLOAD and SFPSTORE on Wormhole and Blackhole.
enum TransferFormat : uint8_t {
  format_of_dst,
  format_fp16,
  format_bf16,
  format_fp32,
  format_int32,
  format_int8,
  format_uint16,
  format_hi16,
  format_int16,
  format_lo16,
  format_int32_all,
  format_zero,
  format_int32_sm,
  format_int8_comp,
  format_lo16_only,
  format_hi16_only,
};

/// A 32-bit row is two 16-bit rows: its top half, and eight rows later its bottom half.
inline constexpr uint32_t low_half = 8;
constexpr uint32_t top_row_of(uint32_t wide_row) { return (wide_row & 0x1f8) << 1 | (wide_row & 0x207); }
constexpr uint32_t wide_row_of(uint32_t row) { return (row >> 1 & 0x1f8) | (row & 7); }

/// A 16-bit Dst is kept as bf16 words, though it holds their fields as sign, fraction, exponent. A uint16 is held as it
/// is, so a kernel that reads it as a float, or the reverse, sees the fields exchanged.
constexpr uint32_t uint16_to_dst(uint32_t value) {
  return (value & 0x8000) << 16 | (value & 0xff) << 23 | (value & 0x7f00) << 8;
}
constexpr uint32_t dst_to_uint16(uint32_t word) {
  return (word >> 16 & 0x8000) | (word >> 23 & 0xff) | (word >> 8 & 0x7f00);
}

}  // namespace sfpusim
