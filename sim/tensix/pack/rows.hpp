// A resolved piece of a PACR, and its application: any rows a datum at a time, and the common ones as vectors.
#pragma once

#include <array>
#include <cstdint>

#include "sim/tensix/pack/output.hpp"

namespace sfpusim::tensix::packing {

inline constexpr uint16_t all_columns = 0xffff;

/// Where zeros bring the output up to a multiple of 16 datums.
enum class Padding : uint8_t { none, after_each_row, after_all };

/// Up to 16 rows for one packer. Sets of columns have a bit for each. The arrays start unset, since clearing them
/// takes as long as packing four rows.
struct Rows {
  static constexpr uint32_t capacity = 16;

  uint32_t count = 0;
  std::array<uint16_t, capacity> row;       ///< Indices into Dst, or rows of 16 datums from `l1_address`.
  std::array<uint16_t, capacity> columns;   ///< Those that are read,
  std::array<uint16_t, capacity> unmasked;  ///< those that edge masking lets through,
  uint16_t sampled = all_columns;           ///< and those that downsampling keeps.
  bool whole = true;                        ///< Every column is read.
  bool masked = false;                      ///< Else `unmasked` is not set.
  bool zeros = false;                       ///< Zeros stand in for them.
  bool masks_to_minus_infinity = false;
  bool counts_exponents = false;
  Padding padding = Padding::none;
  uint32_t descale = 0;  ///< The right shift on the way to an int8.
  uint32_t l1_address = 0;
};

/// What a packer has seen of the exponents from Dst since CLREXPHIST.
struct ExponentRecord {
  Dst::Row largest{};  ///< The largest is that of one of these bf16s, which have no sign or fraction.
  std::array<uint8_t, 32> histogram{};
};

/// The definition, for any rows and conversion.
void pack_datums(const Rows& rows, const Conversion& how, Output& output, ExponentRecord& seen, const Context& context);

/// Does the same, where `suits_vectors`.
using RowRoutine = void (*)(const Rows&, const Conversion&, Output&, ExponentRecord&, const Context&);

/// For the host's vector target, or null if the conversion has none.
RowRoutine vector_routine(const Conversion& how);

inline bool suits_vectors(const Rows& rows, const Conversion& how, const Output& output) {
  return rows.whole && !rows.zeros && !(rows.masked && rows.masks_to_minus_infinity) && !rows.counts_exponents &&
         rows.descale == 0 && rows.padding == Padding::none && output.is_aligned() &&
         (how.output != DataFormat::bfp4 || rows.count % 2 == 0);
}

}  // namespace sfpusim::tensix::packing
