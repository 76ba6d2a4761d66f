#include "sim/tensix/unpack/transfer.hpp"

#include <cstring>

namespace sfpusim::tensix {
namespace {

/// The three streams in L1: datums, shared exponents, and the lengths of runs of zeros.
class DatumReader {
 public:
  struct Item {
    uint32_t word = 0;
    uint32_t zeros_after = 0;
  };

  DatumReader(const UnpackTransfer& transfer, const Context& context)
      : transfer_(transfer),
        context_(context),
        datum_(wrapped(transfer.datum_bit, 8)),
        exponent_(wrapped(transfer.exponent_sixteenth, 16)),
        run_(wrapped(transfer.run_bit, 8)) {}

  Item next() {
    if (transfer_.rule == UnpackRule::zero) return {};
    const uint32_t datum = next_datum();
    const uint32_t exponent = transfer_.reads_exponents ? next_exponent() : transfer_.forced_exponent;
    return {unpack_datum(transfer_.rule, datum, transfer_.bits, exponent), transfer_.compressed ? next_run() : 0};
  }

 private:
  [[nodiscard]] uint64_t wrapped(uint64_t address, uint64_t per_byte) const {
    return address > transfer_.fifo_limit * per_byte ? address - transfer_.fifo_size * per_byte : address;
  }

  [[nodiscard]] uint32_t read(uint64_t bit, uint32_t bits) const {
    const uint8_t* bytes = context_.in_l1(bit / 8, (bits + 7) / 8);
    if (bits <= 8) return *bytes >> bit % 8 & ((1 << bits) - 1);
    uint32_t value = 0;
    std::memcpy(&value, bytes, bits / 8);
    return value;
  }

  uint32_t next_datum() {
    const uint32_t datum = read(datum_ + column_ * transfer_.bits, transfer_.bits);
    if (++column_ == transfer_.row_datums) {
      column_ = 0;
      datum_ = wrapped(datum_ + transfer_.row_stride_bits, 8);
    }
    return datum;
  }

  uint32_t next_exponent() {
    const uint32_t exponent = *context_.in_l1(exponent_ / 16, 1);
    if (++exponent_ % 256 == 0) exponent_ = wrapped(exponent_, 16);
    return exponent;
  }

  /// Compressed data is 32 datums, then their 32 run lengths in 128 bits, and so on.
  uint32_t next_run() {
    const uint32_t zeros = read(run_, 4);
    run_ += 4;
    if (run_ % 128 == 0) {
      datum_ += 128;
      run_ = wrapped(run_ + 32 * transfer_.bits, 8);
    }
    return zeros;
  }

  const UnpackTransfer& transfer_;
  const Context& context_;
  uint64_t datum_;  ///< Of the row's first.
  uint64_t exponent_;
  uint64_t run_;
  uint32_t column_ = 0;
};

void write_dst_datum(Dst& dst, UnpackTarget target, uint32_t row, uint32_t column, uint32_t word) {
  const uint32_t index = target == UnpackTarget::dst_word ? dst.wide(row) : dst.narrow(row);
  dst.valid[index] = true;
  if (target == UnpackTarget::dst_word) {
    dst.set_word(index, column, word);
  } else if (target == UnpackTarget::dst_bf16) {
    dst.rows[index][column] = word >> 16;
  } else {
    dst.set_held(index, column, (word >> 16 & 0x8000) | (word >> 8 & 0x7fe0) | (word >> 23 & 0x1f));
  }
}

void write_datum(const UnpackTransfer& transfer, Registers& registers, int32_t position, uint32_t word) {
  uint32_t row = static_cast<uint32_t>(position) / 16 + transfer.row_base;
  uint32_t column = position & 15;
  if (transfer.to_dst()) return write_dst_datum(registers.dst, transfer.target, row % dst_rows, column, word);
  if (position < 0 || column < transfer.column_shift) return;
  row %= src_rows;
  column -= transfer.column_shift;
  auto& rows = registers.src[transfer.unpacker()].for_unpacker().rows;
  (transfer.transposes ? rows[(row & ~15U) | column][row & 15] : rows[row][column]) = word;
}

}  // namespace

void unpack_by_datums(const UnpackTransfer& transfer, const Context& context) {
  DatumReader reader(transfer, context);
  int32_t position = transfer.position;
  uint32_t skipped = transfer.skipped;
  uint32_t wanted = transfer.wanted;
  const auto emit = [&](uint32_t word) {
    if (skipped > 0) {
      --skipped;
      return;
    }
    write_datum(transfer, context.registers, position, word);
    for (int gap = 1; gap < transfer.spacing && !transfer.interleaves; ++gap) {
      write_datum(transfer, context.registers, position + gap, 0);
    }
    position += transfer.spacing;
    --wanted;
  };
  for (uint32_t i = 0; i < transfer.count && wanted > 0; ++i) {
    const auto [word, zeros_after] = reader.next();
    emit(word);
    for (uint32_t zero = 0; zero < zeros_after && wanted > 0; ++zero) emit(0);
  }
}

void apply_unpack(const UnpackTransfer& transfer, const Context& context) {
  SrcBank& bank = context.registers.src[transfer.unpacker()].for_unpacker();
  if (!transfer.to_dst()) ++bank.version;
  if (!unpack_by_rows(transfer, context)) unpack_by_datums(transfer, context);
  if (!transfer.broadcasts) return;
  const uint32_t first = transfer.position / 16 + transfer.row_base;
  for (uint32_t row = first + 1; row < first + 8; ++row) bank.rows[row % src_rows] = bank.rows[first % src_rows];
}

}  // namespace sfpusim::tensix
