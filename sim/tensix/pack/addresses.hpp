// The input and output address generators, and the position in a tile that chooses an edge mask.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "arch/config/pack.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/pack/packer.hpp"

namespace sfpusim::tensix::packing {

/// A PACR's fields. Those from `context_control` on are Blackhole's.
struct Pacr {
  uint32_t word;

  [[nodiscard]] bool last() const { return bit_set(word, 0); }
  [[nodiscard]] bool flush() const { return bit_set(word, 1); }
  [[nodiscard]] bool concatenates() const { return bit_set(word, 4); }
  [[nodiscard]] bool overrides_thread() const { return bit_set(word, 7); }
  [[nodiscard]] uint32_t selection() const { return bit_field(word, 11, 8); }  ///< Of packers, or read interfaces.
  [[nodiscard]] bool zeros() const { return bit_set(word, 12); }
  [[nodiscard]] uint32_t modifier() const { return bit_field(word, 16, 15); }
  [[nodiscard]] uint32_t context_control() const { return bit_field(word, 3, 2); }
  [[nodiscard]] uint32_t adc_thread() const { return bit_field(word, 14, 13); }
  [[nodiscard]] bool strided() const { return bit_set(word, 17); }
  [[nodiscard]] uint32_t context() const { return bit_field(word, 22, 21); }

  [[nodiscard]] Padding padding() const {
    const uint32_t when = bit_field(word, 19, 18);
    if (when == 0 || (when == 2 && concatenates()) || (when == 3 && !last())) return Padding::none;
    return bit_set(word, 20) ? Padding::after_all : Padding::after_each_row;
  }
};

/// The configuration as one packer of Wormhole, or one context of Blackhole's, sees it. With the chip known when it is
/// compiled, a field costs a load and a mask.
template <Arch arch>
struct Settings {
  const ConfigBank& bank;
  uint32_t packer;

  [[nodiscard, gnu::always_inline]] uint32_t operator()(const config::Field& field, uint32_t words_on = 0) const {
    return field.on(arch).of(word(field, words_on));
  }
  /// From the packer's own section.
  [[nodiscard, gnu::always_inline]] uint32_t own(const config::Field& field) const {
    return (*this)(field, config::pack::section(packer, arch));
  }
  /// The whole word that a field is in.
  [[nodiscard, gnu::always_inline]] uint32_t word(const config::Field& field, uint32_t words_on = 0) const {
    return bank[field.on(arch).word + words_on];
  }
};

constexpr uint32_t two_bits(uint32_t word, uint32_t index) { return word >> index % 16 * 2 & 3; }
constexpr uint16_t columns_between(uint32_t first, uint32_t end) { return (1U << end) - (1U << first); }

/// Every word that resolve_conversion reads, without the fields that other units change often.
template <Arch arch>
[[gnu::always_inline]] inline ConversionKey conversion_key(const Settings<arch>& read) {
  using namespace config::pack;
  const auto bits = [&](const auto& first, const auto&... others) {
    return read.word(first) & (first.on(arch).mask | ... | others.on(arch).mask);
  };
  const uint32_t own = section(read.packer, arch);
  return {
      bits(forced_format, forces_format) | bits(intermediate_format, stochastic_early, stochastic_late),
      bits(relu_mode, relu_threshold),
      read.word(reads_32_bits),
      read.word(output_format, own),
      read.word(downsample_mask, own),
      arch == Arch::blackhole ? read(fp8_is_e4m3, section(read.packer & 2, arch)) : read.word(overrides_compression),
      read.packer + 1};
}

/// `offset` is the packer's own, from TDMA-RISC.
template <Arch arch>
Destination destination(const Settings<arch>& read, const AdcChannel& adc, const Conversion& how, uint32_t offset) {
  using namespace config::pack;
  uint32_t line = read.own(l1_destination) + 1 - read.own(omits_header);
  if (const uint32_t first = read(l1_destination) + 1 - read(omits_header); bit_set(first, 31)) {
    if (arch == Arch::wormhole && read.packer != 0) line += first;
  }
  const uint32_t counted = read(output_base) + adc.value[AdcChannel::y] * read(output_y_stride) +
                           adc.value[AdcChannel::z] * read(output_z_stride) +
                           adc.value[AdcChannel::w] * read(output_w_stride);
  line += arch == Arch::blackhole ? counted / line_bytes : counted & ~15U;
  if (read.own(adds_offset) != 0) line += offset;
  const uint32_t ring = section(read.packer & 2, arch) + read.packer % 2 * 2;
  if (line > 2 * read(ring_limit, ring) + 1) line -= 2 * read(ring_size, ring);

  // fp8 and int8 skip the exponent section too, though they put nothing in it.
  const uint32_t exponents = line + (how.compresses ? read.own(row_starts_size) : 0);
  const uint32_t data = exponents + (how.output_bits < 16 ? read.own(exponents_size) : 0);
  const auto address = [](uint32_t of_line) { return (of_line & 0x1'ffff) * line_bytes; };
  return {address(line), address(exponents), address(data)};
}

/// The first datum, counted from the start of Dst or from `rows.l1_address`.
template <Arch arch>
uint32_t first_datum(const Settings<arch>& read, const AdcChannel& adc, const Conversion& how, Rows& rows) {
  using namespace config::pack;
  const uint32_t x = arch == Arch::blackhole ? 0 : adc.value[AdcChannel::x];
  const uint32_t counted =
      read(input_base) + x * read(input_x_stride) + adc.value[AdcChannel::y] * read(input_y_stride) +
      adc.value[AdcChannel::z] * read(input_z_stride) + adc.value[AdcChannel::w] * read(input_w_stride);
  // Only X reaches inside a line.
  const uint32_t byte = (counted & ~15U) + (x << how.input_shift) % line_bytes;
  if (!how.from_l1) return (byte >> how.input_shift) + read(dst_offset, read.packer) * dst_columns;
  rows.l1_address = (read.own(l1_source) << 18 | (byte & 0x3'ffff)) & 0x1f'ffff;
  return 0;
}

template <Arch arch>
bool may_mask(const Settings<arch>& read) {
  using namespace config::pack;
  return read(masks_by_face) != 0 || read(edge_mask) != all_columns ||
         read(row_set, two_bits(read(row_set_selector), read.packer)) != 0;
}

template <Arch arch>
uint16_t edge_mask_at(const Settings<arch>& read, uint32_t face, uint32_t row) {
  using namespace config::pack;
  uint32_t set = two_bits(read(row_set_selector), read.packer);
  if (read(masks_by_face) != 0) {
    set =
        two_bits(read(face_set, two_bits(read(face_set_selector), read.packer)), face + read(face_offset, read.packer));
  }
  return read(edge_mask, two_bits(read(row_set, set), row));
}

/// The counter wraps only if it lands on the face's size.
template <Arch arch>
void advance_rows(const Settings<arch>& read, TilePosition& at, uint32_t rows) {
  const bool faces_first = read(config::pack::faces_first, read.packer) != 0;
  uint32_t& inner = faces_first ? at.face : at.row;
  inner = (inner + rows) % 256;
  if (inner != read(config::pack::rows_per_face, read.packer)) return;
  inner = 0;
  ++(faces_first ? at.row : at.face);
}

/// What does not depend on which rows they are. Downsampling counts from the first column that is read.
template <Arch arch>
void describe_rows(const Settings<arch>& read, const Packer& packer, uint32_t first_column, Rows& rows) {
  using namespace config::pack;
  rows.sampled = std::rotl(packer.conversion.sampled, static_cast<int>(first_column));
  rows.masks_to_minus_infinity = read(masks_to_minus_infinity) != 0;
  rows.masked = may_mask(read);
  if (packer.conversion.reading != Reading::saturated_int8 || read(descales) == 0) return;
  // The documentation does not say what chooses a shift. The face, as edge masking counts it, is assumed.
  const uint32_t face = read(descales_by_face) * (packer.position.face + read(face_offset, read.packer)) % 64;
  rows.descale = read(descale_shifts, face / 4) >> face % 4 * 8 & 31;
}

/// Wormhole reads consecutive datums. This takes as many from `next` towards `end` as `rows` holds, and gives where it
/// stopped.
inline uint32_t take_rows(uint32_t next, uint32_t end, const Conversion& how, const Dst& dst, Rows& rows) {
  const uint32_t first_row = next / dst_columns;
  const uint32_t stop = std::min(end, (first_row + Rows::capacity) * dst_columns);
  rows.count = (stop - 1) / dst_columns + 1 - first_row;
  rows.whole = (next | stop) % dst_columns == 0;
  rows.columns.fill(all_columns);
  if (!rows.whole) {
    rows.columns[0] = columns_between(next % dst_columns, dst_columns);
    rows.columns[rows.count - 1] &= columns_between(0, (stop - 1) % dst_columns + 1);
  }
  // Wormhole's Dst has no remap or swizzle, so each of these loops is a few vector instructions.
  const uint16_t wrap = how.from_l1 ? 0xffff : dst_rows - 1;
  for (uint16_t i = 0; i < Rows::capacity; ++i) rows.row[i] = (first_row + i) & wrap;
  if (how.wide || (dst.narrow_is_wide && !how.from_l1)) {
    for (uint16_t& row : rows.row) row = top_row_of(row);
  }
  return stop;
}

/// Wormhole's position counts datums, so it may move to its next row in the middle of one of Dst's.
inline void mask_by_datums(const Settings<Arch::wormhole>& read, TilePosition& at, Rows& rows) {
  for (uint32_t i = 0; i < rows.count; ++i) {
    const uint32_t turn = std::countr_zero(rows.columns[i]) + dst_columns - at.column;
    if (rows.masked) rows.unmasked[i] = edge_mask_at(read, at.face, at.row);
    at.column += rows.whole ? dst_columns : std::popcount(rows.columns[i]);
    if (at.column < dst_columns) continue;
    at.column -= dst_columns;
    advance_rows(read, at, 1);
    if (!rows.masked || turn >= dst_columns) continue;
    const uint16_t after = columns_between(turn, dst_columns);
    rows.unmasked[i] = (rows.unmasked[i] & ~after) | (edge_mask_at(read, at.face, at.row) & after);
  }
}

/// Blackhole reads a row through each of its four interfaces that is enabled.
inline void take_interfaces(uint32_t first_row, uint32_t interfaces, bool strided, const Conversion& how,
                            const Dst& dst, Rows& rows) {
  const auto index = [&](uint32_t row) { return how.from_l1 ? row : how.wide ? dst.wide(row) : dst.narrow(row); };
  if (interfaces == 0b1111 && !strided && first_row % 4 == 0) {
    rows.count = 4;
    const uint32_t first = index(first_row);
    for (uint32_t i = 0; i < 4; ++i) rows.row[i] = first + i;
    return;
  }
  // Strided rows are 8 apart as Dst holds them, which is 16 apart before its remap.
  const uint32_t stride = !strided ? 1 : dst.remapped ? 16 : 8;
  for (; interfaces != 0; interfaces &= interfaces - 1) {
    rows.row[rows.count++] = index(first_row + stride * std::countr_zero(interfaces));
  }
}

/// Blackhole's position counts rows, however much of each is packed.
inline void mask_by_rows(const Settings<Arch::blackhole>& read, TilePosition& at, Rows& rows) {
  for (uint32_t i = 0; rows.masked && i < rows.count; ++i) rows.unmasked[i] = edge_mask_at(read, at.face, at.row + i);
  advance_rows(read, at, rows.count);
}

/// ADDR_MOD_PACK: Y and Z of the input's channel, and of the output's.
inline void modify(Adc& adc, uint32_t modifier) {
#pragma GCC unroll 2
  for (int i = 0; i < 2; ++i) {
    if ((modifier & (0x3f << 6 * i | 0x3000 << 2 * i)) == 0) continue;
    const uint32_t for_y = modifier >> 6 * i;
    const uint32_t for_z = modifier >> (12 + 2 * i);
    if (bit_set(for_y, 5)) {
      adc[i].set(AdcChannel::y, 0);
    } else if (bit_set(for_y, 4)) {
      adc[i].add_to_carriage_return(AdcChannel::y, for_y & 15);
    } else {
      adc[i].add(AdcChannel::y, for_y & 15);
    }
    bit_set(for_z, 1) ? adc[i].set(AdcChannel::z, 0) : adc[i].add(AdcChannel::z, for_z & 1);
  }
}

}  // namespace sfpusim::tensix::packing
