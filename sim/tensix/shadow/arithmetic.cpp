// The matrix unit's arithmetic on cells. The last rung follows arch/adder.hpp, and must come to the card's bits.
#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/shadow/shadow.hpp"

namespace sfpusim::tensix::shadow {
namespace {

using matrix::Arithmetic;

constexpr uint32_t multiplied_a_bits = multiply_phases[0].a_bits | multiply_phases[1].a_bits;
constexpr uint32_t multiplied_b_bits = multiply_phases[0].b_bits | multiply_phases[2].b_bits;

/// For any exponent that a term can have.
double power_of_two(int exponent) { return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52); }

/// An operand with only these of its eleven significant bits.
double piece_of(uint32_t word, uint32_t bits) {
  const double size = static_cast<double>(significand(word) >> 13 & bits) * power_of_two(exponent_field(word) - 137);
  return std::bit_cast<double>(std::bit_cast<uint64_t>(size) | uint64_t{word & sign_mask} << 32);
}

double value_of(const adder::Term& term) { return static_cast<double>(term.units) * power_of_two(term.exponent - 150); }

/// Kernels rely on a zero to keep whatever is in a tile's padding out of a sum.
double product_of(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

/// A row of SrcB or of SrcA, or for a dot product, a column of SrcA.
struct Factors {
  std::array<const Cell*, 16> cells;
  MatrixLine words;
  std::array<double, 16> in_all_phases;
  std::array<double, 16> in_this_phase;
};

uint32_t word_of(const Cell& cell) { return bits_of(static_cast<float>(cell.all_on())); }

/// Adds `count` exact products, of the factors from `a_first` and `b_first` on.
void add_exact_products(const Factors& a, size_t a_first, const Factors& b, size_t b_first, size_t count, Cell& cell) {
  std::array<double, rung_count> sums{};
  uint8_t excursions = 0;
  for (size_t k = 0; k < count; ++k) {
    const Cell& x = *a.cells[a_first + k];
    const Cell& y = *b.cells[b_first + k];
    for (size_t rung = 0; rung < rung_count; ++rung) sums[rung] += x.rungs[rung] * y.rungs[rung];
    if ((x.excursions | y.excursions) == 0) continue;
    if (count == 1 || b.words[b_first + k] != 0) excursions |= x.excursions;
    if (count == 1 || a.words[a_first + k] != 0) excursions |= y.excursions;
  }
  for (size_t rung = 0; rung < rung_count; ++rung) {
    if (std::isnan(sums[rung])) [[unlikely]] {
      sums[rung] = 0;
      for (size_t k = 0; k < count; ++k)
        sums[rung] += product_of(a.cells[a_first + k]->rungs[rung], b.cells[b_first + k]->rungs[rung]);
    }
    cell.rungs[rung] += sums[rung];
  }
  cell.excursions |= excursions;
}

}  // namespace

struct Shadow::Operands {
  std::array<Factors, 16> a;
  std::array<Factors, 8> b;
};

void Shadow::multiply(const Arithmetic& op, const Operands& in, uint32_t row, uint32_t column, Cell& cell) {
  const bool is_dot = op.kind == Arithmetic::Kind::dot;
  const Factors& a = in.a[is_dot ? column : row];
  const Factors& b = in.b[row];
  const size_t a_first = is_dot ? 0 : column;
  const size_t b_first = is_dot || op.one_b_column ? 0 : column;
  const size_t count = is_dot ? 16 : 1;
  const auto sum_of = [&](const std::array<double, 16>& x, const std::array<double, 16>& y) {
    return std::transform_reduce(&x[a_first], &x[a_first] + count, &y[b_first], 0.0);
  };
  const auto group = [&](size_t first) {
    return adder::products({&a.words[a_first + first], is_dot ? 8U : 1U}, {&b.words[b_first + first], is_dot ? 8U : 1U},
                           multiply_phases.at(op.mode.phase), !is_dot && op.mode.keeps_denormals)
        .scaled(-127);
  };
  const Cell old = cell;
  const adder::Term first = group(0);
  const adder::Term second = is_dot ? group(8) : adder::Term{};
  const adder::Merged merged = adder::merge({first, second}, word_of(old), op.mode.dst, op.mode.arch);
  // The first phase stands for the whole product, so the later ones only take back its error.
  if (op.mode.phase == 0) {
    add_exact_products(a, a_first, b, b_first, count, cell);
    change(cell, unpack_narrowing, old.all_on() + sum_of(a.in_all_phases, b.in_all_phases));
  }
  change(cell, fidelity, old.all_on() + sum_of(a.in_this_phase, b.in_this_phase));
  change(cell, fpu_rounding, old.all_on() + value_of(first) + value_of(second));
  const bool is_running_sum = is_dot || (op.mode.phase == 0 && old.all_on() != 0);
  change(cell, is_running_sum ? accumulation : fpu_rounding, float_of(merged.but_for_erratum.value_or(merged.word)));
  change(cell, erratum, float_of(merged.word));
}

void Shadow::add(const Arithmetic& op, const Operands& in, uint32_t row, uint32_t column, Cell& cell) {
  const uint32_t b_column = op.one_b_column ? 0 : column;
  const Cell& x = *in.a[row].cells[column];
  const Cell& y = *in.b[row].cells[b_column];
  const uint32_t a = in.a[row].words[column];
  const uint32_t b = in.b[row].words[b_column];
  const Cell old = cell;
  const bool subtracts = op.op == FpuOp::sub;
  for (size_t rung = 0; rung < rung_count; ++rung)
    cell.rungs[rung] += x.rungs[rung] + (subtracts ? -y.rungs[rung] : y.rungs[rung]);
  cell.excursions |= x.excursions | y.excursions;
  const adder::Merged merged = matrix_element(op.op, a, b, word_of(old), op.mode);
  change(cell, fpu_rounding, old.all_on() + value_of(adder::sum(a, subtracts ? b ^ sign_mask : b)));
  change(cell, old.all_on() != 0 ? accumulation : fpu_rounding, float_of(merged.but_for_erratum.value_or(merged.word)));
  change(cell, erratum, float_of(merged.word));
}

void Shadow::pool(const Arithmetic& op, const Registers& registers) {
  const uint32_t index = index_of(op.dst, registers.dst, 0);
  CellRow largest;
  largest.fill(Cell::constant(-std::numeric_limits<double>::infinity()));
  for (uint32_t column = 0; (registers.dst.valid[index] || op.dst.reads_undefined) && column < dst_columns; ++column)
    largest[column] = in_dst(registers.dst, index, column, op.dst.wide);
  const CellRow& scales = src_cells(op.b, 0, registers);
  for (uint32_t k = 0; k < scales.size(); ++k) {
    const double scale = float_of(word_of(scales[k]) & exponent_mask);
    const CellRow& cells = src_cells(op.a, k, registers);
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
  Operands in;  // NOLINT(*-member-init): what is read has been loaded.
  const auto load = [&](const matrix::SrcRows& rows, uint32_t row, uint32_t to) {
    const bool is_a = rows.src == src_a;
    const CellRow& cells = src_cells(rows, row, registers);
    const SrcBank::Row& words = registers.src[rows.src].banks[rows.bank].rows[(rows.first + row) % src_rows];
    for (size_t i = 0; i < cells.size(); ++i) {
      Factors& line = is_a ? in.a[is_dot ? i : to] : in.b[to];
      const size_t k = is_a && is_dot ? to : i;
      line.cells[k] = &cells[i];
      line.words[k] = words[i] & (is_a ? op.a_bits : op.b_bits);
      line.in_all_phases[k] = piece_of(line.words[k], is_a ? multiplied_a_bits : multiplied_b_bits);
      line.in_this_phase[k] = piece_of(line.words[k], is_a ? phase.a_bits : phase.b_bits);
    }
  };
  for (uint32_t row = 0; row < (is_dot ? 16U : op.rows); ++row) load(op.a, row, row);
  for (uint32_t row = 0; row < op.rows; ++row) load(op.b, op.one_b_row ? 0 : row, row);

  std::vector<uint32_t> written;
  for (uint32_t row = 0; row < op.rows; row += is_dot && op.one_b_row ? 2 : 1) {
    const uint32_t index = written.emplace_back(index_of(op.dst, registers.dst, row));
    const bool adds = op.accumulates && (registers.dst.valid[index] || op.dst.reads_undefined);
    CellRow& cells = dst_row(index);
    for (uint32_t column = 0; column < dst_columns; ++column) {
      Cell& cell = cells[column];
      const double held = adds ? float_of(dst_word(registers.dst, index, column, op.dst.wide)) : 0;
      if (!adds || !alike(cell.all_on(), held)) cell = Cell::constant(held);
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
