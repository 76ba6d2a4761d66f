#include "sim/tensix/shadow/range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "arch/isa.hpp"
#include "base/float_bits.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"
#include "sim/tensix/sfpu/instructions/usage.hpp"

namespace sfpusim::tensix::shadow {
namespace {

using Lregs = std::array<VectorUnit::Lanes, sfpu::macro_lreg + 1>;
using LaneEvents = std::array<RangeEvents, sfpu::group_lanes>;

Lregs lregs_of(const VectorUnit& unit) {
  Lregs lregs{};
  for (size_t i = 0; i < lregs.size(); ++i) lregs[i] = unit.lanes(static_cast<int>(i));
  return lregs;
}

/// The size of the result with no limit to its exponent, nearly enough. Nothing if that is not this word's business.
std::optional<double> unbounded_size(const Instruction& in, const Lregs& lregs, size_t lane) {
  const auto size = [](uint32_t word) { return exponent_field(word) == 0 ? 0 : std::abs(double{float_of(word)}); };
  const auto of = [&](int lreg) { return size(lregs[lreg][lane]); };
  switch (in.opcode) {
    case Opcode::sfpmad:
    case Opcode::sfpmul:
    case Opcode::sfpadd:
      if ((in.mod & (sfpu::indirect_va | sfpu::indirect_vd)) != 0) return std::nullopt;
      return of(in.va) * of(in.vb) + of(in.vc);
    case Opcode::sfpmuli: return of(in.vd) * size(static_cast<uint32_t>(in.imm) << 16);
    case Opcode::sfparecip: return 1 / of(in.vc);
    default: return std::nullopt;
  }
}

void note_events(const Instruction& in, const Pushed& word, const Lregs& before, const Lregs& after,
                 LaneEvents& events) {
  using Limits = std::numeric_limits<float>;
  const uint32_t pc = word.pc;
  const bool sets_exponent = in.opcode == Opcode::sfpsetexp || in.opcode == Opcode::sfpdivp2;
  for (size_t lane = 0; lane < events.size(); ++lane) {
    const int field = exponent_field(after[in.vd][lane]);
    if (const std::optional<double> size = unbounded_size(in, before, lane); size && std::isfinite(*size)) {
      if (field == 255 && *size > Limits::max()) events[lane].overflow = pc;
      if (field == 0 && *size > 0 && *size < Limits::min()) events[lane].flush = pc;
    } else if (sets_exponent && after[in.vd][lane] != before[in.vd][lane] &&
               std::isnormal(float_of(before[in.vc][lane]))) {
      if (field == 255) events[lane].overflow = pc;
      if (field == 0) events[lane].flush = pc;
      if (can_wrap(word.word) && before[in.vd][lane] > 255) events[lane].wrap = pc;
    }
  }
  for (size_t lreg = 0; lreg < after.size() && in.opcode != Opcode::sfpload; ++lreg) {
    const VectorUnit::Lanes& now = after[lreg];
    // The same in every lane is only a constant, for now.
    if (now == before[lreg] || std::ranges::count(now, now[0]) == sfpu::group_lanes) continue;
    for (size_t lane = 0; lane < events.size(); ++lane) {
      const bool is_new = now[lane] != before[lreg][lane] && std::isinf(float_of(now[lane]));
      if (is_new && !events[lane].infinity) events[lane].infinity = pc;
    }
  }
}

}  // namespace

bool can_wrap(uint32_t word) { return opcode_of(word) == Opcode::sfpsetexp && word % 4 == 0; }

RangeTrace trace_range(VectorUnit unit, std::span<const Pushed> words, bool wide, const Context& context) {
  RangeTrace trace;
  const Dst& dst = context.registers.dst;
  const auto seen = std::make_unique<Dst>(dst);
  LaneEvents events{};
  Lregs before = lregs_of(unit);
  for (const Pushed& word : words) {
    const bool had_macros = unit.busy();
    unit.run({&word, 1}, context);
    const Lregs after = lregs_of(unit);
    const Instruction in = decode(word.word, context.arch()).value_or(Instruction{});
    note_events(in, word, before, after, events);
    before = after;
    if (!had_macros && in.opcode != Opcode::sfpstore) continue;

    for (uint32_t index = 0; index < dst_rows; ++index) {
      if (dst.rows[index] == seen->rows[index]) continue;
      for (uint32_t column = 0; column < dst_columns; ++column) {
        if (dst.rows[index][column] == seen->rows[index][column]) continue;
        // A vector is four rows of every other column.
        (trace[{wide ? index & ~uint32_t{low_half} : index, column}] = events[index % 4 * 8 + column / 2]).store =
            word.pc;
      }
      seen->rows[index] = dst.rows[index];
    }
    // Load macros work on several vectors at once.
    if (!had_macros) events = {};
  }
  return trace;
}

}  // namespace sfpusim::tensix::shadow
