#include "sim/tensix/pack/output.hpp"

#include <algorithm>
#include <utility>

namespace sfpusim::tensix::packing {

void LineBuffer::put(uint32_t value, uint32_t bits, L1Sum sum, const Context& context) {
  for (uint32_t done = 0; done < bits; done += 8) {
    line[filled / 8] |= value >> done << filled % 8;
    filled += std::min(bits, 8U);
    if (filled >= 8 * line_bytes) flush(sum, context);
  }
}

void LineBuffer::flush(L1Sum sum, const Context& context) {
  if (filled == 0) return;
  // The buffer is empty even if the line proves to be outside L1.
  const LineBuffer full = std::exchange(*this, {address + line_bytes});
  accumulate(sum, full.line, context.in_l1(full.address, line_bytes));
}

void Output::open(const Destination& to) {
  open_ = true;
  start_ = row_starts_.address = to.row_starts;
  exponents_.address = to.exponents;
  data_.address = to.data;
  column_ = runs_ = rows_ = all_zero_rows_ = 0;
}

uint32_t Output::close(const Conversion& how, const Context& context) {
  if (!open_) return 0;
  open_ = false;
  if (in_row_) end_row(how, context);
  if (rows_ != 0) {
    row_starts_.put(runs_, 16, L1Sum::none, context);
    row_starts_.flush(L1Sum::none, context);
    while (runs_ % counts_.size() != 0) encode_run(0, 0, how, context);
  }
  while (in_block_ != 0 && is_block(how.output)) encode(0, how, context);
  in_block_ = 0;
  if (data_.filled != 0) data_.flush(how.sum, context);
  if (exponents_.filled != 0) exponents_.flush(L1Sum::none, context);
  return (data_.address - start_) / line_bytes;
}

void Output::put(uint32_t datum, const Conversion& how, const Context& context) {
  column_ = (column_ + 1) % dst_columns;
  if (!how.compresses) return encode(datum, how, context);
  const uint32_t row_flag = rows_ < 32 ? 1U << rows_ : 0;
  if (!in_row_) {
    row_starts_.put(runs_, 16, L1Sum::none, context);
    all_zero_rows_ |= row_flag;
    in_row_ = true;
  } else if (datum == 0 && run_zeros_ < 15) {
    ++run_zeros_;
    return;
  } else {
    encode_run(run_datum_, run_zeros_, how, context);
  }
  if (datum != 0) all_zero_rows_ &= ~row_flag;
  run_datum_ = datum;
  run_zeros_ = 0;
}

void Output::pad(const Conversion& how, const Context& context) {
  while (column_ != 0) put(0, how, context);
}

void Output::end_row(const Conversion& how, const Context& context) {
  if (!in_row_) return;
  in_row_ = false;
  ++rows_;
  // A row's last datum is stored even if it is zero.
  if (run_zeros_ != 0) encode_run(run_datum_, run_zeros_ - 1, how, context);
  encode_run(run_zeros_ != 0 ? 0 : run_datum_, 0, how, context);
}

void Output::encode_run(uint32_t datum, uint32_t zeros, const Conversion& how, const Context& context) {
  encode(datum, how, context);
  counts_[runs_++ % counts_.size()] = zeros;
  if (runs_ % counts_.size() != 0) return;
  data_.flush(how.sum, context);
  for (const uint8_t count : counts_) data_.put(count, 4, L1Sum::none, context);
}

void Output::encode(uint32_t datum, const Conversion& how, const Context& context) {
  const uint32_t bits = how.output_bits;
  const uint32_t converted = late_conversion(datum, how);
  if (!is_block(how.output)) return data_.put(converted, bits, how.sum, context);
  block_[in_block_] = converted;
  in_block_ = (in_block_ + 1) % bfp_block_size;
  if (in_block_ != 0) return;
  const BfpBlock block = packer_block(block_, DType::bfloat8_b);
  put_exponent(block.exponent, context);
  for (const uint32_t code : block.codes) {
    // A sign without a magnitude would mean -infinity.
    const uint32_t cut = code >> (8 - bits);
    data_.put(cut == 1U << (bits - 1) ? 0 : cut, bits, how.sum, context);
  }
}

}  // namespace sfpusim::tensix::packing
