// Cells on their way from L1 to the registers, and back.
#include <algorithm>
#include <cstring>
#include <utility>

#include "base/bit_field.hpp"
#include "sim/tensix/shadow/shadow.hpp"
#include "sim/tensix/unpack/transfer.hpp"

namespace sfpusim::tensix::shadow {
namespace {

using config::DataFormat;

/// A float of 16 or 32 bits, as a word.
uint32_t float_in_l1(const Context& context, uint64_t bit, uint32_t bits) {
  uint32_t datum = 0;
  std::memcpy(&datum, context.in_l1(bit / 8, bits / 8), bits / 8);
  return datum << (32 - bits);
}

double rectified_value(double value, const packing::Conversion& how) {
  const double threshold = float_of(how.relu_threshold);
  if (value < 0 || (how.relu == packing::Relu::above_threshold && value <= threshold)) return 0;
  return how.relu == packing::Relu::up_to_threshold ? std::min(value, threshold) : value;
}

bool is_followed(const packing::Rows& rows, const packing::Conversion& how) {
  const bool is_block = how.output == DataFormat::bfp8 || how.output == DataFormat::bfp4;
  const bool is_plain =
      how.output == DataFormat::fp32 || how.output == DataFormat::tf32 || how.output == DataFormat::bf16;
  return (is_plain || (is_block && rows.whole)) && !how.from_l1 && !how.compresses && !how.short_exponent &&
         !rows.zeros && rows.sampled == packing::all_columns && rows.padding == packing::Padding::none;
}

}  // namespace

void Shadow::unpack(uint32_t word, const Context& context) {
  const UnpacrWord fields{word};
  Src& src = context.registers.src[fields.unpacker()];
  if (fields.only_counts_context() || fields.only_flushes_cache() || src.for_unpacker().data_valid) return;
  const UnpackTransfer transfer = resolve_unpack(fields, context);
  if (transfer.compressed || transfer.spacing != 1 || transfer.broadcasts)
    return give_up("its unpacker decompresses, upsamples or broadcasts");
  const matrix::SrcRows bank{static_cast<uint8_t>(transfer.unpacker()), static_cast<uint8_t>(src.unpacker_bank), 0};
  finish_ = [this, transfer, bank, context](const Registers& now) {
    const auto wrapped = [&](uint64_t bit) {
      return bit > uint64_t{transfer.fifo_limit} * 8 ? bit - uint64_t{transfer.fifo_size} * 8 : bit;
    };
    uint64_t row_bit = wrapped(transfer.datum_bit);
    for (uint32_t i = 0, in_row = 0; i < transfer.count; ++i) {
      const uint64_t bit = row_bit + uint64_t{in_row} * transfer.bits;
      if (++in_row == transfer.row_datums) {
        in_row = 0;
        row_bit = wrapped(row_bit + transfer.row_stride_bits);
      }
      const auto arrived = [&](uint32_t unpacked) {
        if (transfer.rule == UnpackRule::zero) return Cell{};
        // Narrower formats lose nothing on the way.
        Cell cell = memory_.read(l1_ + bit, transfer.bits,
                                 float_of(transfer.bits == 32 ? float_in_l1(context, bit, 32) : unpacked));
        change(cell, unpack_narrowing, float_of(unpacked));
        return cell;
      };
      const int32_t position = transfer.position + static_cast<int32_t>(i);
      uint32_t row = static_cast<uint32_t>(position) / 16 + transfer.row_base;
      uint32_t column = position & 15;
      if (transfer.to_dst()) {
        const bool wide = transfer.target == UnpackTarget::dst_word;
        const uint32_t index = wide ? now.dst.wide(row % dst_rows) : now.dst.narrow(row % dst_rows);
        dst_row(index)[column] = arrived(dst_word(now.dst, index, column, wide));
      } else if (position >= 0 && column >= transfer.column_shift) {
        row %= src_rows;
        column -= transfer.column_shift;
        if (transfer.transposes) row = (row & ~15U) | std::exchange(column, row & 15);
        src_row(bank, row)[column] = arrived(now.src[bank.src].banks[bank.bank].rows[row][column]);
      }
    }
  };
}

void Shadow::write_packed(std::span<Cell> cells, BfpWords& datums, uint64_t bit, const packing::Conversion& how,
                          const Context& context) {
  const uint32_t bits = how.output_bits;
  if (packing::is_block(how.output)) {
    // The format is to blame for what rounding to nearest would lose, and the packer for the rest.
    const DType dtype = bits == 8 ? DType::bfloat8_b : DType::bfloat4_b;
    const BfpWords nearest = decode_block(host_block(datums, dtype), dtype);
    datums = decode_block(packer_block(datums, dtype), dtype);
    for (size_t i = 0; i < cells.size(); ++i) change(cells[i], shared_exponent, float_of(nearest[i]));
  }
  for (size_t i = 0; i < cells.size(); ++i) {
    const uint32_t word = bits == 16 ? datums[i] << 16 : datums[i];
    change(cells[i], pack_rounding, float_of(word));
    if (how.sum == packing::L1Sum::none || bits < 16) continue;
    const uint32_t held = float_in_l1(context, bit + i * bits, bits);
    const Cell old = memory_.read(l1_ + bit + i * bits, bits, float_of(held));
    for (size_t rung = 0; rung < rung_count; ++rung) cells[i].rungs[rung] += old.rungs[rung];
    cells[i].excursions |= old.excursions;
    uint32_t sum = held;
    packing::accumulate(how.sum, {reinterpret_cast<const uint8_t*>(&word), sizeof word},
                        reinterpret_cast<uint8_t*>(&sum));
    change(cells[i], accumulation, float_of(sum));
  }
  memory_.write(l1_ + bit, bits, cells);
}

void Shadow::packing(const packing::Rows& rows, const packing::Packer& packer, const Context& context) {
  const packing::Conversion& how = packer.conversion;
  if (!findings.problem.empty() || !is_followed(rows, how)) return;
  const Dst& dst = context.registers.dst;
  uint64_t bit = packer.output.next_bit();
  for (uint32_t i = 0; i < rows.count; ++i) {
    CellRow cells;
    BfpWords datums{};
    size_t count = 0;
    for (int column = 0; column < dst_columns; ++column) {
      if (!bit_set(rows.columns[i], column)) continue;
      uint32_t datum = rows.masks_to_minus_infinity ? minus_infinity(how) : 0;
      Cell cell = Cell::constant(float_of(datum));
      if (!rows.masked || bit_set(rows.unmasked[i], column)) {
        datum = datum_from_dst(dst, rows.row[i], column, how, rows.descale);
        if (datum != 0 || dst.valid[rows.row[i]]) cell = in_dst(dst, rows.row[i], column, how.wide);
      }
      if (how.relu != packing::Relu::none) {
        for (double& value : cell.rungs) value = rectified_value(value, how);
      }
      datum = rectified(datum, how);
      datums[count] = late_conversion(exponent_field(datum) < how.least_exponent ? 0 : datum, how);
      cells[count++] = cell;
    }
    write_packed(std::span(cells).first(count), datums, bit, how, context);
    bit += count * how.output_bits;
  }
}

}  // namespace sfpusim::tensix::shadow
