#include "sim/tensix/fpu/apply.hpp"

#include <algorithm>
#include <utility>

#include "base/bit_field.hpp"

namespace sfpusim::tensix::matrix {
namespace {

/// A row of Dst as words, of which a 16-bit row has only the top half.
struct DstRow {
  Dst& dst;
  uint32_t index;
  bool wide;
  bool defined;

  DstRow(const DstRows& rows, Dst& in, uint32_t row)
      : dst(in), index(index_of(rows, in, row)), wide(rows.wide), defined(rows.reads_undefined || in.valid[index]) {}

  [[nodiscard]] uint32_t read(uint32_t column, uint32_t if_undefined) const {
    if (wide) return defined ? dst.word(index, column) : if_undefined;
    return (defined ? dst.rows[index][column] : if_undefined) << 16;
  }

  void write(uint32_t column, uint32_t word) const {
    if (wide) dst.set_word(index, column, word);
    dst.rows[index][column] = word >> 16;
    dst.valid[index] = true;
  }
};

// Dst holds an fp16 as sign, fraction, exponent.

uint32_t value_in(uint32_t word, DstFormat format) {
  if (format != DstFormat::fp16) return word;
  const uint32_t held = bf16_to_held(word >> 16);
  return (word & sign_mask) | bit_field(held, 4, 0) << 23 | bit_field(held, 14, 5) << 13;
}

uint32_t word_for(uint32_t value, DstFormat format) {
  if (format != DstFormat::fp16) return value;
  return (value & sign_mask) | held_to_bf16(bit_field(value, 22, 13) << 5 | bit_field(value, 27, 23)) << 16;
}

MatrixLine a_column(const Arithmetic& op, Registers& registers, uint32_t column) {
  MatrixLine line;
  const SrcBank& bank = bank_of(op.a, registers);
  for (uint32_t k = 0; k < line.size(); ++k) line[k] = bank.rows[(op.a.first + k) % src_rows][column] & op.a_bits;
  return line;
}

MatrixLine b_row(const Arithmetic& op, Registers& registers, uint32_t row) {
  MatrixLine line = bank_of(op.b, registers).rows[op.b.first + (op.one_b_row ? 0 : row)];
  for (uint32_t& word : line) word &= op.b_bits;
  return line;
}

void pool_maxima(const Arithmetic& op, Registers& registers) {
  const MatrixLine scales = b_row(op, registers, 0);
  for (uint32_t row = 0; row < op.rows; ++row) {
    const DstRow dst(op.dst, registers.dst, row);
    for (uint32_t column = 0; column < dst_columns; ++column) {
      const uint32_t old = dst.read(column, ~0U);
      ColumnMaximum result{0, next_pool_count(old)};
      if (row == 0) {
        result = matrix_maximum(a_column(op, registers, column), scales, {value_in(old, op.mode.dst), old}, op.mode);
      }
      const uint32_t word = op.finds_index && op.mode.dst == DstFormat::int32 ? 0 : word_for(result.word, op.mode.dst);
      dst.write(column, op.finds_index ? word | result.index : word);
    }
  }
}

}  // namespace

Erratum apply_scalar(const Arithmetic& op, Registers& registers, uint32_t quads) {
  if (op.kind == Arithmetic::Kind::maximum) {
    pool_maxima(op, registers);
    return {};
  }
  const bool is_dot = op.kind == Arithmetic::Kind::dot;
  Erratum erratum;
  for (uint32_t row = 0; row < op.rows; row += is_dot && op.one_b_row ? 2 : 1) {
    if ((quads & quad_of(row)) == 0) continue;
    const DstRow dst(op.dst, registers.dst, row);
    const SrcBank::Row& a = bank_of(op.a, registers).rows[op.a.first + row];
    const MatrixLine b = b_row(op, registers, row);
    for (uint32_t column = 0; column < dst_columns; ++column) {
      const uint32_t old = op.accumulates ? value_in(dst.read(column, 0), op.mode.dst) : 0;
      const adder::Merged result =
          is_dot ? matrix_dot(a_column(op, registers, column), b, old, op.mode)
                 : matrix_element(op.op, a[column] & op.a_bits, b[op.one_b_column ? 0 : column], old, op.mode);
      dst.write(column, word_for(result.word, op.mode.dst));
      if (result.but_for_erratum && result.word > erratum.wrong) erratum = {result.word, *result.but_for_erratum};
    }
  }
  return erratum;
}

Erratum apply(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  const uint32_t quads = apply_vector(op, registers, split);
  return quads == 0 ? Erratum{} : apply_scalar(op, registers, quads);
}

void apply(const MoveInSrc& op, Registers& registers) {
  SrcBank& to = bank_of(op.to, registers);
  for (uint32_t row = 0; row < op.rows; ++row) {
    SrcBank::Row words = bank_of(op.from, registers).rows[op.from.first + row];
    if (op.flushes) std::ranges::replace(words, 0, 0, exponent_field);
    if (op.shift != 0) {
      std::rotate(words.begin(), op.shift > 0 ? words.begin() + 1 : words.end() - 1, words.end());
      if (!op.rotates) (op.shift > 0 ? words.back() : words.front()) = 0;
    }
    to.rows[op.to.first + row] = words;
  }
  ++to.version;
}

void apply(const Transposition& op, Registers& registers) {
  SrcBank& bank = bank_of(op.rows, registers);
  SrcBank::Row* rows = &bank.rows[op.rows.first];
  for (uint32_t i = 0; i < 16; ++i) {
    for (uint32_t j = 0; j < i; ++j) std::swap(rows[i][j], rows[j][i]);
  }
  ++bank.version;
}

void apply(const SrcFill& op, Registers& registers) {
  for (const int src : {src_a, src_b}) {
    for (const int which : {0, 1}) {
      if (bit_set(op.banks[src], which)) registers.src[src].banks[which].fill(src == src_a ? op.a_word : 0);
    }
  }
}

void apply(const DstMarking& op, Registers& registers) {
  Dst& dst = registers.dst;
  if (op.view == DstMarking::View::stored) {
    std::fill_n(dst.valid.begin() + op.first, op.rows, op.valid);
    return;
  }
  const DstRows rows{op.first, op.view == DstMarking::View::wide};
  for (uint32_t row = 0; row < op.rows; ++row) dst.valid[index_of(rows, dst, row)] = op.valid;
}

}  // namespace sfpusim::tensix::matrix
