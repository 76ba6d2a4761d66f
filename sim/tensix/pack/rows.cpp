#include "sim/tensix/pack/rows.hpp"

#include <algorithm>

#include "base/bit_field.hpp"

namespace sfpusim::tensix::packing {
namespace {

void record_exponent(int exponent, bool counts, ExponentRecord& seen) {
  seen.largest[0] = std::max<uint16_t>(seen.largest[0], exponent << 7);
  uint8_t& bin = seen.histogram[exponent % seen.histogram.size()];
  if (counts && bin != 255) ++bin;
}

}  // namespace

void pack_datums(const Rows& rows, const Conversion& how, Output& output, ExponentRecord& seen,
                 const Context& context) {
  const Dst& dst = context.registers.dst;
  const uint32_t masked = rows.masks_to_minus_infinity ? minus_infinity(how) : 0;
  for (uint32_t i = 0; i < rows.count; ++i) {
    const uint32_t unmasked = rows.masked ? rows.unmasked[i] : all_columns;
    for (int column = 0; column < dst_columns; ++column) {
      if (!bit_set(rows.columns[i], column)) continue;
      uint32_t datum = 0;
      if (!rows.zeros && how.from_l1) {
        const uint32_t offset = (rows.row[i] * dst_columns + column) << how.input_shift;
        datum = datum_from_l1(context.in_l1(rows.l1_address + offset, 1 << how.input_shift), how);
      } else if (!rows.zeros) {
        datum = bit_set(unmasked, column) ? datum_from_dst(dst, rows.row[i], column, how, rows.descale) : masked;
        datum = rectified(datum, how);
        record_exponent(exponent_of(datum, how), rows.counts_exponents, seen);
      }
      if (bit_set(rows.sampled, column))
        output.put(exponent_field(datum) < how.least_exponent ? 0 : datum, how, context);
    }
    if (rows.padding == Padding::after_each_row) output.pad(how, context);
  }
  if (rows.padding == Padding::after_all) output.pad(how, context);
}

}  // namespace sfpusim::tensix::packing
