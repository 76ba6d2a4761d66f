// The matrix unit's arithmetic on cells. The last rung follows arch/adder.hpp, and must come to the card's bits.
#include <algorithm>
#include <limits>

#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/shadow/shadow.hpp"

namespace sfpusim::tensix::shadow {
namespace {

using matrix::Arithmetic;

constexpr uint32_t multiplied_a_bits = multiply_phases[0].a_bits | multiply_phases[1].a_bits;
constexpr uint32_t multiplied_b_bits = multiply_phases[0].b_bits | multiply_phases[2].b_bits;

/// An operand with only these of its eleven significant bits.
double piece_of(uint32_t word, uint32_t bits) {
  const double size = std::ldexp(static_cast<double>(significand(word) >> 13 & bits), exponent_field(word) - 137);
  return (word & sign_mask) != 0 ? -size : size;
}

double value_of(const adder::Term& term) { return std::ldexp(static_cast<double>(term.units), term.exponent - 150); }

/// Kernels rely on a zero to keep whatever is in a tile's padding out of a sum.
double product_of(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

struct Factor {
  Cell cell;
  uint32_t word = 0;
  double in_all_phases = 0;
  double in_this_phase = 0;
};

uint32_t word_of(const Cell& cell) { return bits_of(static_cast<float>(cell.all_on())); }

}  // namespace

struct Shadow::Operands {
  std::array<std::array<Factor, 16>, 16> a;
  std::array<std::array<Factor, 16>, 8> b;
};

void Shadow::multiply(const Arithmetic& op, const Operands& in, uint32_t row, uint32_t column, Cell& cell) {
  const bool is_dot = op.kind == Arithmetic::Kind::dot;
  const Cell old = cell;
  MatrixLine a_words{};
  MatrixLine b_words{};
  double in_all_phases = 0;
  double in_this_phase = 0;
  for (uint32_t k = 0; k < (is_dot ? 16 : 1); ++k) {
    const Factor& a = in.a[is_dot ? k : row][column];
    const Factor& b = in.b[row][is_dot ? k : op.one_b_column ? 0 : column];
    a_words[k] = a.word;
    b_words[k] = b.word;
    in_this_phase += a.in_this_phase * b.in_this_phase;
    // The first phase stands for the whole product, so the later ones only take back its error.
    if (op.mode.phase != 0) continue;
    in_all_phases += a.in_all_phases * b.in_all_phases;
    for (size_t rung = 0; rung < rung_count; ++rung)
      cell.rungs[rung] += product_of(a.cell.rungs[rung], b.cell.rungs[rung]);
    cell.overflowed |=
        (a.cell.overflowed && (!is_dot || b.word != 0)) || (b.cell.overflowed && (!is_dot || a.word != 0));
  }
  const auto group = [&](size_t first) {
    return adder::products({&a_words[first], is_dot ? 8U : 1U}, {&b_words[first], is_dot ? 8U : 1U},
                           multiply_phases.at(op.mode.phase), !is_dot && op.mode.keeps_denormals)
        .scaled(-127);
  };
  const adder::Term first = group(0);
  const adder::Term second = is_dot ? group(8) : adder::Term{};
  const adder::Merged merged = adder::merge({first, second}, word_of(old), op.mode.dst, op.mode.arch);
  if (op.mode.phase == 0) change(cell, unpack_narrowing, old.all_on() + in_all_phases);
  change(cell, fidelity, old.all_on() + in_this_phase);
  change(cell, fpu_rounding, old.all_on() + value_of(first) + value_of(second));
  const bool is_running_sum = is_dot || (op.mode.phase == 0 && old.all_on() != 0);
  change(cell, is_running_sum ? accumulation : fpu_rounding, float_of(merged.but_for_erratum.value_or(merged.word)));
  change(cell, erratum, float_of(merged.word));
}

void Shadow::add(const Arithmetic& op, const Operands& in, uint32_t row, uint32_t column, Cell& cell) {
  const Factor& a = in.a[row][column];
  const Factor& b = in.b[row][op.one_b_column ? 0 : column];
  const Cell old = cell;
  const bool subtracts = op.op == FpuOp::sub;
  for (size_t rung = 0; rung < rung_count; ++rung)
    cell.rungs[rung] += a.cell.rungs[rung] + (subtracts ? -b.cell.rungs[rung] : b.cell.rungs[rung]);
  cell.overflowed |= a.cell.overflowed || b.cell.overflowed;
  const adder::Merged merged = matrix_element(op.op, a.word, b.word, word_of(old), op.mode);
  change(cell, fpu_rounding, old.all_on() + value_of(adder::sum(a.word, subtracts ? b.word ^ sign_mask : b.word)));
  change(cell, old.all_on() != 0 ? accumulation : fpu_rounding, float_of(merged.but_for_erratum.value_or(merged.word)));
  change(cell, erratum, float_of(merged.word));
}

void Shadow::pool(const Arithmetic& op, const Registers& registers) {
  const uint32_t index = index_of(op.dst, registers.dst, 0);
  CellRow largest;
  largest.fill(Cell::constant(-std::numeric_limits<double>::infinity()));
  for (uint32_t column = 0; (registers.dst.valid[index] || op.dst.reads_undefined) && column < dst_columns; ++column)
    largest[column] = in_dst(registers.dst, index, column, op.dst.wide);
  const CellRow scales = src_cells(op.b, 0, registers);
  for (uint32_t k = 0; k < scales.size(); ++k) {
    const double scale = float_of(word_of(scales[k]) & exponent_mask);
    const CellRow cells = src_cells(op.a, k, registers);
    for (uint32_t column = 0; scale != 0 && column < dst_columns; ++column) {
      for (size_t rung = 0; rung < rung_count; ++rung)
        largest[column].rungs[rung] = std::max(largest[column].rungs[rung], scale * cells[column].rungs[rung]);
    }
  }
  finish_ = [this, index, largest, wide = op.dst.wide](const Registers& now) {
    CellRow& cells = dst_row(index) = largest;
    for (uint32_t column = 0; column < dst_columns; ++column)
      change(cells[column], fpu_rounding, float_of(dst_word(now.dst, index, column, wide)));
  };
}

void Shadow::compute(const Arithmetic& op, const Registers& registers) {
  const bool has_long_exponents = op.mode.dst == DstFormat::bf16 || op.mode.dst == DstFormat::fp32;
  if (op.mode.operands != MatrixOperands::tf32 || !has_long_exponents || op.finds_index)
    return give_up("its matrix unit works on float16 or integers");
  if (op.kind == Arithmetic::Kind::maximum) return pool(op, registers);
  ++findings.matrix_instructions;

  const bool is_dot = op.kind == Arithmetic::Kind::dot;
  const MultiplyPhase& phase = multiply_phases.at(op.mode.phase);
  const auto load = [&](auto& factors, const matrix::SrcRows& rows, uint32_t row, uint32_t format_bits) {
    const bool is_a = rows.src == src_a;
    const CellRow cells = src_cells(rows, row, registers);
    const SrcBank::Row& words = registers.src[rows.src].banks[rows.bank].rows[(rows.first + row) % src_rows];
    for (size_t i = 0; i < cells.size(); ++i) {
      const uint32_t word = words[i] & format_bits;
      factors[i] = {cells[i], word, piece_of(word, is_a ? multiplied_a_bits : multiplied_b_bits),
                    piece_of(word, is_a ? phase.a_bits : phase.b_bits)};
    }
  };
  Operands in;
  for (uint32_t row = 0; row < (is_dot ? 16U : op.rows); ++row) load(in.a[row], op.a, row, op.a_bits);
  for (uint32_t row = 0; row < op.rows; ++row) load(in.b[row], op.b, op.one_b_row ? 0 : row, op.b_bits);

  std::vector<uint32_t> written;
  for (uint32_t row = 0; row < op.rows; row += is_dot && op.one_b_row ? 2 : 1) {
    const uint32_t index = written.emplace_back(index_of(op.dst, registers.dst, row));
    const bool adds = op.accumulates && (registers.dst.valid[index] || op.dst.reads_undefined);
    CellRow& cells = dst_row(index);
    for (uint32_t column = 0; column < dst_columns; ++column) {
      Cell& cell = cells[column];
      cell = adds ? cell.or_else(float_of(dst_word(registers.dst, index, column, op.dst.wide))) : Cell{};
      is_dot || op.op == FpuOp::mul ? multiply(op, in, row, column, cell) : add(op, in, row, column, cell);
    }
  }
  finish_ = [this, written = std::move(written), wide = op.dst.wide](const Registers& now) {
    for (const uint32_t index : written) {
      const CellRow& cells = dst_row(index);
      for (uint32_t column = 0; column < dst_columns; ++column) {
        if (!alike(cells[column].all_on(), float_of(dst_word(now.dst, index, column, wide))))
          give_up("the replay missed the matrix unit's bits");
      }
    }
  };
}

}  // namespace sfpusim::tensix::shadow
