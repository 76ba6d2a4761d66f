#include "sim/tensix/shadow/shadow.hpp"

#include <utility>

#include "arch/opcodes.hpp"
#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/fpu/resolve.hpp"

namespace sfpusim::tensix::shadow {

void Shadow::give_up(std::string_view why) {
  if (findings.problem.empty()) findings.problem = why;
}

CellRow& Shadow::src_row(const matrix::SrcRows& rows, uint32_t row) {
  return src_[(2 * rows.src + rows.bank) * src_rows + (rows.first + row) % src_rows];
}

const CellRow& Shadow::src_cells(const matrix::SrcRows& rows, uint32_t row, const Registers& registers) {
  const SrcBank::Row& words = registers.src[rows.src].banks[rows.bank].rows[(rows.first + row) % src_rows];
  CellRow& cells = src_row(rows, row);
  for (size_t column = 0; column < cells.size(); ++column) {
    const double on_card = float_of(words[column]);
    if (!alike(cells[column].all_on(), on_card)) cells[column] = Cell::constant(on_card);
  }
  return cells;
}

CellRow& Shadow::dst_row(uint32_t index) { return dst_[index]; }

Cell Shadow::in_dst(const Dst& dst, uint32_t index, uint32_t column, bool wide) const {
  const double value = float_of(dst_word(dst, index, column, wide));
  const auto row = dst_.find(index);
  return row == dst_.end() ? Cell::constant(value) : row->second[column].or_else(value);
}

void Shadow::move(const matrix::MoveToDst& op, const Registers& registers) {
  std::vector<CellRow> rows(op.rows);
  for (uint32_t row = 0; row < op.rows; ++row) {
    const CellRow& from = src_cells(op.from, op.one_row ? 0 : row, registers);
    const uint32_t index = index_of(op.to, registers.dst, row);
    // A low half gives back what was cut when the top half was moved.
    for (uint32_t column = 0; column < dst_columns; ++column) {
      rows[row][column] = op.low_half ? in_dst(registers.dst, index, column, true) : from[op.one_column ? 0 : column];
    }
  }
  finish_ = [this, op, rows = std::move(rows)](const Registers& now) {
    for (uint32_t row = 0; row < op.rows; ++row) {
      const uint32_t index = index_of(op.to, now.dst, row);
      CellRow& cells = dst_row(index) = rows[row];
      for (uint32_t column = 0; column < dst_columns; ++column)
        change(cells[column], unpack_narrowing, float_of(dst_word(now.dst, index, column, op.to.wide)));
    }
  };
}

void Shadow::move(const matrix::MoveFromDst& op) {
  finish_ = [this, op](const Registers& now) {
    for (uint32_t row = 0; row < op.rows; ++row) {
      const uint32_t index = index_of(op.from, now.dst, row);
      CellRow& cells = src_row(op.to, row) = {};
      if (op.low_half || !(now.dst.valid[index] || op.from.reads_undefined)) continue;
      const SrcBank::Row& words = now.src[op.to.src].banks[op.to.bank].rows[(op.to.first + row) % src_rows];
      for (uint32_t column = 0; column < dst_columns; ++column) {
        cells[column] = in_dst(now.dst, index, column, op.from.wide);
        change(cells[column], unpack_narrowing, float_of(words[column]));
      }
    }
  };
}

void Shadow::before(uint32_t word, const Context& context) {
  finish_ = nullptr;
  tallies_ = {};
  if (!findings.problem.empty()) return;
  const Registers& registers = context.registers;
  const Context quiet{context.registers, context.thread, context.thread_number, context.l1, *this, context.pc};
  const auto has_data = [&](int src) { return context.registers.src[src].for_matrix_unit().data_valid; };
  switch (opcode_of(word)) {
    case Opcode::unpacr: return unpack(word, quiet);
    case Opcode::mvmul:
    case Opcode::dotpv:
    case Opcode::gapool:
    case Opcode::gmpool:
    case Opcode::elwadd:
    case Opcode::elwsub:
    case Opcode::elwmul:
      if (has_data(src_a) && has_data(src_b)) compute(matrix::resolve_arithmetic(word, quiet), registers);
      return;
    case Opcode::mova2d:
    case Opcode::movb2d:
    case Opcode::movdbga2d:
    case Opcode::movdbgb2d: return move(matrix::resolve_move_to_dst(word, quiet), registers);
    case Opcode::movd2a:
    case Opcode::movd2b: return move(matrix::resolve_move_from_dst(word, quiet));
    case Opcode::movb2a:
      finish_ = [this, op = matrix::resolve_movb2a(word, quiet)](const Registers& /*now*/) {
        for (uint32_t row = 0; row < op.rows; ++row) src_row(op.to, row) = src_row(op.from, row);
      };
      return;
    case Opcode::trnspsrcb:
      finish_ = [this, op = matrix::resolve_trnspsrcb(quiet)](const Registers& /*now*/) {
        for (uint32_t i = 0; i < dst_columns; ++i) {
          for (uint32_t j = 0; j < i; ++j) std::swap(src_row(op.rows, i)[j], src_row(op.rows, j)[i]);
        }
      };
      return;
    default: return;
  }
}

void Shadow::after(const Context& context) {
  if (finish_) std::exchange(finish_, nullptr)(context.registers);
  for (uint8_t stage = 0; stage < rung_count; ++stage) {
    const Tally tally = std::exchange(tallies_[stage], {});
    if (tally.errors == 0 && !tally.lost_special) continue;
    Tally& total = findings.sites[{static_cast<Rung>(stage), context.thread_number, context.pc}];
    total = {total.errors + tally.errors, total.values + tally.values, total.lost_special || tally.lost_special};
  }
}

}  // namespace sfpusim::tensix::shadow
