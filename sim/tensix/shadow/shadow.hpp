// A replay of one coprocessor's instructions in doubles, in step with them and on every rung at once.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "sim/tensix/fpu/operations.hpp"
#include "sim/tensix/pack/packer.hpp"
#include "sim/tensix/sfpu/vector_unit.hpp"
#include "sim/tensix/shadow/memory.hpp"
#include "sim/tensix/shadow/range.hpp"

namespace sfpusim::tensix::shadow {

/// What the instructions from one place in a kernel did in one stage.
struct Tally {
  double errors = 0;  ///< Both are sums of squares.
  double values = 0;
  bool lost_special = false;  ///< It changed a value to or from a NaN or an infinity, which has no size.
};

struct Site {
  Rung stage;
  uint32_t thread;
  uint32_t pc;

  bool operator<(const Site& other) const {
    return std::tie(stage, thread, pc) < std::tie(other.stage, other.thread, other.pc);
  }
};

struct Findings {
  std::map<Site, Tally> sites;  ///< For `all_off`, the vector unit's blocks, with their lengths as their errors.
  std::array<std::map<Site, Tally>, excursion_count> excursions;  ///< With their counts as their errors.
  uint64_t matrix_instructions = 0;
  bool narrow_vector_dst = false;  ///< The vector unit worked in a 16-bit Dst, to which its rungs had to be rounded.
  std::string problem;             ///< Why the cells cannot be believed. The replay stops at the first.
};

/// It only reads the coprocessor's state.
class Shadow : public packing::RowWatcher, Surroundings {
 public:
  /// `l1` is this core's place in `memory`.
  Shadow(CellMemory& memory, uint64_t l1) : memory_(memory), l1_(l1) {}

  Findings findings;

  /// Before any instruction but the vector unit's.
  void before(uint32_t word, const Context& context);
  /// Before the unit runs these words, or with none, idles for these cycles.
  void before(const VectorUnit& unit, std::span<const Pushed> words, uint32_t cycles, const Context& context);
  /// After either, unless it was blocked.
  void after(const Context& context);

  void packing(const packing::Rows& rows, const packing::Packer& packer, const Context& context) override;

  /// At an index that Dst::narrow or Dst::wide gave.
  [[nodiscard]] Cell in_dst(const Dst& dst, uint32_t index, uint32_t column, bool wide) const;

 private:
  struct Operands;

  // The card's own instructions give the warnings.
  uint32_t read_register(uint32_t /*address*/) override { return 0; }
  void write_register(uint32_t /*address*/, uint32_t /*value*/) override {}
  void warn(Diagnostic::Kind /*kind*/, uint32_t /*thread*/, uint32_t /*pc*/, std::string_view /*message*/,
            uint32_t /*related_pc*/) override {}

  void change(Cell& cell, Rung stage, double to) {
    const double from = cell.all_on();
    Tally& tally = tallies_[stage];
    if (const double error = to - from; std::isfinite(error)) [[likely]] {
      tally.errors += error * error;
      tally.values += from * from + to * to;
    } else {
      tally.lost_special |= !alike(from, to);
    }
    if (!alike(from, to)) cell.change(stage, to);
  }
  void give_up(std::string_view why);

  CellRow& src_row(const matrix::SrcRows& rows, uint32_t row);
  const CellRow& src_cells(const matrix::SrcRows& rows, uint32_t row, const Registers& registers);
  CellRow& dst_row(uint32_t index);

  void unpack(uint32_t word, const Context& context);
  void compute(const matrix::Arithmetic& op, const Registers& registers);
  void multiply(const matrix::Arithmetic& op, const Operands& in, uint32_t row, uint32_t column, Cell& cell);
  void add(const matrix::Arithmetic& op, const Operands& in, uint32_t row, uint32_t column, Cell& cell);
  void pool(const matrix::Arithmetic& op, const Registers& registers);
  void move(const matrix::MoveToDst& op, const Registers& registers);
  void move(const matrix::MoveFromDst& op);
  void write_packed(std::span<Cell> cells, BfpWords& datums, uint64_t bit, const packing::Conversion& how,
                    const Context& context);
  void take_vector_results(const std::vector<Dst>& inputs, const std::vector<Dst>& outputs, bool wide, uint32_t thread,
                           bool traces_all, const std::function<RangeTrace()>& retrace);
  uint8_t excursions_of(uint32_t operand, uint32_t result, const RangeEvents& events, uint32_t thread);

  CellMemory& memory_;
  uint64_t l1_;
  std::map<uint32_t, CellRow> src_;  ///< Rows are made when they are first used.
  std::map<uint32_t, CellRow> dst_;
  std::vector<VectorUnit> vector_units_;  ///< One for each rung.
  uint64_t wrapping_blocks_ = 0;
  std::array<Tally, rung_count> tallies_{};
  std::function<void(const Registers&)> finish_;  ///< What needs the instruction's results.
};

/// A 16-bit row has the top half.
inline uint32_t dst_word(const Dst& dst, uint32_t index, uint32_t column, bool wide) {
  return wide ? dst.word(index, column) : uint32_t{dst.rows[index][column]} << 16;
}

}  // namespace sfpusim::tensix::shadow
