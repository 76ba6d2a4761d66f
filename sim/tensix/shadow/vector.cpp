// The vector unit's code is never idealised: it runs once for each rung, on that rung's values as Dst can hold them.
// So integer tricks, tables and predicates work as they do on the card.
#include <algorithm>

#include "arch/config/sfpu.hpp"
#include "arch/opcodes.hpp"
#include "base/error.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"
#include "sim/tensix/shadow/shadow.hpp"

namespace sfpusim::tensix::shadow {
namespace {

/// Nothing in a result shows that its exponent has wrapped, and tracing is slow. So only a core's first blocks are.
constexpr uint64_t most_traced = 32;

void put_nearest(double value, Dst& dst, uint32_t index, uint32_t column, bool wide) {
  const uint32_t word = bits_of(static_cast<float>(value));
  if (wide) return dst.set_word(index, column, word);
  dst.rows[index][column] = (is_nan_bits(word) ? word : word + 0x7fff + (word >> 16 & 1)) >> 16;
}

bool is_huge(uint32_t word) { return exponent_field(word) >= 254; }

/// Whether a value may have left the range on its way from the one to the other.
bool is_suspect(uint32_t operand, uint32_t result) {
  return exponent_field(operand) != 0 && !is_huge(operand) && (is_huge(result) || exponent_field(result) == 0);
}

/// No one word makes an approximation's error. The middle of the arithmetic is at least in the right function.
uint32_t typical_pc(std::span<const Pushed> words) {
  std::vector<uint32_t> pcs;
  for (const Pushed& each : words) {
    if (is_sfpu(opcode_of(each.word)) && sfpu::unit_of(opcode_of(each.word)) == sfpu::Unit::mad) pcs.push_back(each.pc);
  }
  return pcs.empty() ? words[words.size() / 2].pc : pcs[pcs.size() / 2];
}

}  // namespace

uint8_t Shadow::excursions_of(uint32_t operand, uint32_t result, const RangeEvents& events, uint32_t thread) {
  uint8_t found = 0;
  const auto count = [&](Excursion kind, std::optional<uint32_t> pc) {
    if (!pc) return;
    Tally& tally = findings.excursions[kind][{all_off, thread, *pc}];
    tally = {tally.errors + 1, 1};
    found |= 1 << kind;
  };
  count(wrap, events.wrap);
  if (!is_suspect(operand, result)) return found;
  if (events.flush && !is_huge(result)) {
    count(flush, events.flush);
  } else if (events.overflow || events.infinity) {
    count(overflow, events.overflow ? events.overflow : events.infinity);
  } else if (is_huge(result) && !is_nan_bits(result)) {
    // Some kernels clamp their result to the largest exponent, with integer instructions.
    count(overflow, events.store);
  }
  return found;
}

void Shadow::take_vector_results(const std::vector<Dst>& inputs, const std::vector<Dst>& outputs, bool wide,
                                 uint32_t thread, bool traces_all, const std::function<RangeTrace()>& retrace) {
  std::optional<RangeTrace> trace;
  for (uint32_t index = 0; index < dst_rows; ++index) {
    if (wide && (index & low_half) != 0) continue;
    bool changed = false;
    for (size_t rung = 0; rung < rung_count; ++rung) {
      const auto differs = [&](uint32_t row) { return inputs[rung].rows[row] != outputs[rung].rows[row]; };
      changed |= differs(index) || (wide && differs(index + low_half));
    }
    for (uint32_t column = 0; changed && column < dst_columns; ++column) {
      const auto word = [&](const Dst& dst) { return dst_word(dst, index, column, wide); };
      if (std::ranges::equal(inputs, outputs, {}, word, word)) continue;
      const uint32_t operand = word(inputs[all_off]);
      const uint32_t result = word(outputs[all_off]);
      Cell cell;
      if (inputs.back().valid[index]) cell.excursions = in_dst(inputs.back(), index, column, wide).excursions;
      if (traces_all || is_suspect(operand, result)) {
        if (!trace) trace = retrace();
        cell.excursions |= excursions_of(operand, result, (*trace)[{index, column}], thread);
      }
      for (size_t rung = 0; rung < rung_count; ++rung) cell.rungs[rung] = float_of(word(outputs[rung]));
      dst_row(index)[column] = cell;
    }
  }
}

void Shadow::before(const VectorUnit& unit, std::span<const Pushed> words, uint32_t cycles, const Context& context) {
  finish_ = nullptr;
  if (!findings.problem.empty()) return;
  if (vector_units_.empty()) vector_units_.assign(rung_count, unit);
  if (words.empty() && !unit.busy()) {
    for (VectorUnit& each : vector_units_) each.idle(cycles, context);
    return;
  }
  const Dst& dst = context.registers.dst;
  const bool wide = context.read(config::sfpu::fp32_enabled) != 0;
  std::vector<Dst> inputs(rung_count, dst);
  for (const auto& [index, cells] : dst_) {
    if (!dst.valid[index] || (wide && (index & low_half) != 0)) continue;
    for (uint32_t column = 0; column < dst_columns; ++column) {
      const Cell& cell = cells[column];
      if (!alike(cell.all_on(), float_of(dst_word(dst, index, column, wide)))) continue;
      for (size_t rung = 0; rung < rung_count; ++rung) {
        if (!alike(cell.rungs[rung], cell.all_on())) put_nearest(cell.rungs[rung], inputs[rung], index, column, wide);
      }
    }
  }

  const auto scratch = std::make_unique<Registers>();
  const Context own{*scratch, scratch->threads[context.thread_number], context.thread_number, context.l1, *this};
  const auto start = [&](size_t rung) {
    *scratch = context.registers;
    scratch->dst = inputs[rung];
  };
  const VectorUnit at_first = vector_units_[all_off];
  std::vector<Dst> outputs;
  outputs.reserve(rung_count);
  try {
    for (size_t rung = 0; rung < rung_count; ++rung) {
      start(rung);
      words.empty() ? vector_units_[rung].idle(cycles, own) : void(vector_units_[rung].run(words, own));
      outputs.push_back(scratch->dst);
    }
    const bool traces_all = std::ranges::any_of(words, can_wrap, &Pushed::word) && ++wrapping_blocks_ <= most_traced;
    take_vector_results(inputs, outputs, wide, context.thread_number, traces_all, [&] {
      start(all_off);
      return trace_range(at_first, words, wide, own);
    });
  } catch (const Error& error) {
    return give_up(error.what());
  }

  if (outputs.back().rows != dst.rows) {
    Tally& tally = findings.sites[{all_off, context.thread_number, words.empty() ? context.pc : typical_pc(words)}];
    tally = {tally.errors + static_cast<double>(words.size()), 1};
    findings.narrow_vector_dst |= !wide;
  }
  finish_ = [this, rows = outputs.back().rows](const Registers& now) {
    if (rows != now.dst.rows) give_up("the replay missed the vector unit's bits");
  };
}

}  // namespace sfpusim::tensix::shadow
