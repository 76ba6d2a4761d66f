#include "sim/tensix/sfpu/block.hpp"

#include <algorithm>
#include <numeric>

#include "arch/config/sfpu.hpp"

namespace sfpusim::sfpu {
namespace {

constexpr uint32_t slots_on_stack = 512;

DstFormat default_format(const tensix::Context& context) {
  namespace fields = config::sfpu;
  using enum config::DataFormat;
  if (context.read(fields::fp32_enabled) != 0) return DstFormat::fp32;
  uint32_t code =
      context.read(context.read(fields::src_b_overridden) != 0 ? fields::src_b_override : fields::src_b_format);
  if (context.read(fields::has_own_format) != 0) code = context.read(fields::own_format);
  constexpr std::array with_long_exponent{fp32, tf32, bf16, bfp8, bfp4, bfp2, int32, int16};
  return std::ranges::count(with_long_exponent, static_cast<config::DataFormat>(code)) != 0 ? DstFormat::bf16
                                                                                            : DstFormat::fp16;
}

void copy_used_settings(const tensix::ThreadConfig& from, Arch arch, tensix::ThreadConfig& to) {
  const auto copy = [&](const config::ThreadField& field, size_t count) {
    const config::Location at = field.on(arch);
    if (at.mask != 0) std::copy_n(&from[at.word], count, &to[at.word]);
  };
  copy(config::upper_address_modifiers, 1);
  copy(config::sfpu::stack_step, 1);
  arch == Arch::wormhole ? copy(config::src_modifier, 16) : copy(config::src_modifier, 8);
  copy(config::dst_modifier, 8);
  copy(config::bias_modifier, 8);
  to[config::math_dst_offset.on(arch).word] = from[config::math_dst_offset.on(arch).word] % 4;
}

void fill_inputs(const Block& block, const Call& call, uint32_t* slots) {
  for (const auto [slot, operand] : block.code.inputs) {
    uint32_t* to = slots + operand * group_lanes;
    if (slot == lane_number_slot) {
      std::iota(to, to + group_lanes, 0);
    } else if (slot < first_register_slot) {
      const uint32_t place = block.assumes.generality.arguments[slot - first_argument_slot].front();
      std::fill_n(to, group_lanes, call.words[place].word & immediate_mask);
    } else if (const Knowledge& known = call.state.known[slot - first_register_slot]; known.uniform) {
      std::fill_n(to, group_lanes, known.value);
    } else {
      std::ranges::copy(call.state.lanes[slot - first_register_slot], to);
    }
  }
}

void compute(const Block& block, const Call& call) {
  alignas(64) std::array<uint32_t, slots_on_stack * group_lanes> few;  // NOLINT(*-member-init): written before read.
  Words many(block.code.slots > slots_on_stack ? block.code.slots * group_lanes : 0);
  const Memory memory{many.empty() ? few.data() : many.data(), group_lanes, group_lanes, block.code.constants.data(),
                      call.context.arch()};
  tensix::Dst& dst = call.context.registers.dst;
  fill_inputs(block, call, memory.slots);
  if (!block.reads.empty()) read_cells(block.reads, dst, call.base, memory);
  if (!block.code.operations.empty()) execute(block.code.operations, memory);
  if (!block.writes.empty()) write_cells(block.writes, dst, call.base, memory);
  for (const auto [slot, operand] : block.code.outputs) {
    const uint32_t* from =
        operand < 0 ? memory.constants + ~operand * group_lanes : memory.slots + operand * group_lanes;
    std::copy_n(from, group_lanes, call.state.lanes[slot - first_register_slot].begin());
  }
}

/// Load macros and templates need to know their configuration, however it was computed.
void recognise_uniform(UnitState& state, int index) {
  const UnitState::Lanes& lanes = state.lanes[index];
  if (std::ranges::count(lanes, lanes[0]) == group_lanes) state.known[index] = {lanes[0], true};
}

}  // namespace

Call::Call(std::span<const tensix::Pushed> pushed, uint32_t idle_cycles, UnitState& unit, const tensix::Context& where)
    : words(pushed),
      idle(idle_cycles),
      state(unit),
      context(where),
      base(where.read(config::math_dst_offset) % dst_rows & ~3U) {}

const Addressing& Call::addressing() const {
  if (addressing_) return *addressing_;
  Addressing& made = addressing_.emplace();
  made.counters.rwc = context.thread.rwc;
  made.counters.stack = state.stack_counters[context.thread_number];
  made.counters.base = context.read(config::dst_base);
  made.counters.stack_base = context.read(config::sfpu::stack_base);
  copy_used_settings(context.thread.config, context.arch(), made.counters.config);
  made.format = default_format(context);
  const tensix::Dst& dst = context.registers.dst;
  made.dst_modes = {dst.remapped, dst.swizzled, dst.narrow_is_wide};
  if (state.unfinished && !state.unfinished->pipeline.macros.empty()) {
    made.unfinished_shift = (state.unfinished_base - base) % dst_rows;
  }
  return made;
}

bool Assumptions::surroundings_hold(const Call& call) const {
  const UnitState& state = call.state;
  const tensix::Dst& dst = call.context.registers.dst;
  if (words.size() != call.words.size() || idle != call.idle || stack_depth != state.stack_depth) return false;
  if (unfinished != state.unfinished && (!unfinished || !state.unfinished || *unfinished != *state.unfinished)) {
    return false;
  }
  return base.value_or(call.base) == call.base && (!addressing || *addressing == call.addressing()) &&
         std::ranges::equal(timing, call.words.last(timing.size()), {}, {}, timing_of) &&
         std::ranges::all_of(validity, [&](const AssumedValidity& rows) {
           return sfpu::validity(dst, rows.cell.index(dst, call.base)) == rows.validity;
         });
}

bool Assumptions::hold(const Call& call) const {
  for (const auto& [index, knowledge] : registers) {
    const Knowledge& found = call.state.known[index];
    const bool is_input = (generality.registers >> index & 1) != 0;
    if (is_input ? found.origin != knowledge.origin : found != knowledge) return false;
  }
  if (!surroundings_hold(call) || !same_words(call.words, words.data(), fixed)) return false;
  return std::ranges::all_of(generality.arguments, [&](const std::vector<uint32_t>& places) {
    const uint32_t first = call.words[places.front()].word;
    return std::ranges::all_of(places, [&](uint32_t place) { return call.words[place].word == first; });
  });
}

bool Assumptions::nearly_hold(const Call& call) const {
  const auto same_origin = [&](const RegisterFact& fact) {
    const Knowledge& found = call.state.known[fact.index];
    return fact.index <= macro_lreg ? found.origin == fact.knowledge.origin : found == fact.knowledge;
  };
  const auto alike = [](uint32_t word, const tensix::Pushed& other) {
    return ((word ^ other.word) & (opcode_of(word) == Opcode::sfploadi ? ~immediate_mask : ~0U)) == 0;
  };
  return surroundings_hold(call) && std::ranges::all_of(registers, same_origin) &&
         std::ranges::equal(words, call.words, alike);
}

void Block::run(const Call& call) const {
  UnitState& state = call.state;
  const tensix::Context& context = call.context;
  if (!writes.empty() || !code.outputs.empty()) compute(*this, call);
  for (const auto& [index, knowledge] : results) {
    state.known[index] = knowledge;
    if (!knowledge.uniform && index >= first_macro_config && index <= lane_config_register) {
      recognise_uniform(state, index);
    }
  }
  state.stack_depth = stack_depth;
  if (assumes.addressing) {
    context.thread.rwc = rwc;
    state.stack_counters[context.thread_number] = stack_counter;
  }
  for (const auto& [kind, line, related_line, message] : warnings) {
    context.surroundings.warn(kind, context.thread_number, call.pc_of(line), message, call.pc_of(related_line));
  }
  if (!kept_pcs.empty()) {
    auto pcs = state.pcs;
    for (const auto [line, from] : kept_pcs) pcs[line] = call.pc_of(from);
    state.pcs = pcs;
  }
  state.unfinished = unfinished;
  state.unfinished_base = call.base;
}

size_t Block::bytes() const {
  const auto size = [](const auto&... lists) { return (std::span(lists).size_bytes() + ...); };
  size_t total =
      sizeof(Block) + size(assumes.words, assumes.fixed, assumes.timing, assumes.registers, assumes.validity,
                           code.inputs, code.operations, code.outputs, code.constants, reads, writes, results);
  for (const Warning& warning : warnings) total += sizeof(Warning) + warning.message.size();
  return total + (unfinished ? sizeof(Unfinished) + kept_pcs.size() * sizeof(Action) : 0);
}

}  // namespace sfpusim::sfpu
