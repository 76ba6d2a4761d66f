// Issues a call's words with symbols for data, as a launch does, but from a unit's present state and without draining.
#include <algorithm>

#include "sim/tensix/sfpu/block.hpp"
#include "sim/tensix/sfpu/instructions/flatten.hpp"

namespace sfpusim::sfpu {
namespace {

bool uses_counters(const tensix::Pushed& pushed) {
  const Opcode opcode = opcode_of(pushed.word);
  return accesses_dst(opcode) || opcode == Opcode::setrwc || opcode == Opcode::incrwc;
}

/// These change all the time, and knowing them would gain nothing.
bool is_never_assumed(int index) { return index == prng_register || index == last_rotated_register; }

class BlockCompiler {
 public:
  BlockCompiler(const Call& call, const Generality& generality, Arch arch, bool ignore_hazards, bool pinned)
      : call_(call),
        state_(call.state),
        pinned_(pinned),
        counters_(call.addressing().counters),
        flow_(arch, true),
        dst_(flow_, call.context.registers.dst, call.base, pinned, call.addressing().format, first_cell_slot),
        m_({.arch = arch, .interlocked = ignore_hazards, .piecewise = true}, flow_, findings_, dst_, notes_) {
    block_.assumes.generality = generality;
  }

  /// Nothing if it has to be pinned.
  std::optional<Block> compile() {
    const std::vector<Word> entry = enter();
    Pipeline pipeline(m_, counters_, 0, resume());
    issue(pipeline);
    if (!pinned_ && !dst_.is_movable()) return std::nullopt;
    block_.cycles = static_cast<tensix::Cycles>(pipeline.cycles());
    leave(entry);
    suspend(pipeline.state());
    record_assumptions();
    record_warnings();
    emit_code();
    return std::move(block_);
  }

 private:
  Word value_of(int index) {
    const Knowledge& known = state_.known[index];
    const bool is_input = is_never_assumed(index) || (block_.assumes.generality.registers >> index & 1) != 0;
    return known.uniform && !is_input ? flow_.constant(known.value) : flow_.load(first_register_slot + index);
  }

  std::vector<Word> enter() {
    std::vector<Word> words(first_stack_register + 2 * state_.stack_depth);
    for (int i = 0; i < std::ssize(words); ++i) words[i] = i == lane_number_lreg ? m_.registers.lreg[i] : value_of(i);
    m_.registers.stack.resize(state_.stack_depth);
    unflatten(words, m_.registers);
    for (int i = 0; i < followed_registers; ++i) m_.usage.origins[i] = {state_.known[i].origin, first_origin_line + i};
    for (uint32_t i = 0; i < block_.assumes.generality.arguments.size(); ++i) {
      m_.arguments.push_back(flow_.load(first_argument_slot + i, ~immediate_mask));
    }
    m_.cycle = 1;
    return words;
  }

  PipelineState resume() {
    if (!state_.unfinished) return {};
    for (const auto& [lreg, writer] : state_.unfinished->writes) {
      m_.in_flight.push_back({lreg, value_of(first_old_register + lreg), m_.cycle - 1, m_.cycle + 1, 0, writer});
    }
    PipelineState pipeline = state_.unfinished->pipeline;
    pipeline.macros.for_each_action([&](Action& action) {
      if (accesses_dst(action.in.opcode))
        action.address = (action.address + call_.addressing().unfinished_shift) % dst_rows;
    });
    return pipeline;
  }

  void issue(Pipeline& pipeline) {
    const auto& arguments = block_.assumes.generality.arguments;
    std::vector<int8_t> argument_at(call_.words.size(), -1);
    for (size_t i = 0; i < arguments.size(); ++i) {
      for (const uint32_t place : arguments[i]) argument_at[place] = static_cast<int8_t>(i);
    }
    for (uint32_t i = 0; i < call_.words.size(); ++i) {
      const tensix::Pushed& pushed = call_.words[i];
      pipeline.issue({.word = pushed.word, .argument = argument_at[i], .replayed = pushed.expanded},
                     {.word = pushed.word, .line = first_word_line + i}, i, pushed.gap);
    }
    for (uint32_t i = 0; i < call_.idle; ++i) pipeline.idle();
  }

  void set_result(int index, Word word, Origin origin = {}) {
    const std::optional<uint32_t> value = word.known();
    block_.results.push_back({index, {value.value_or(0), value.has_value(), origin.kind}});
    if (!value) flow_.store(first_register_slot + index, word);
    if (origin.kind >= Origin::computed) block_.kept_pcs.push_back({first_origin_line + index, origin.line});
  }

  void leave(const std::vector<Word>& entry) {
    const std::vector<Word> exit = flattened(m_.registers);
    for (int i = 0; i < std::ssize(exit); ++i) {
      if (i < followed_registers) {
        if ((m_.usage.written >> i & 1) != 0) set_result(i, exit[i], m_.usage.origins[i]);
      } else if (i >= std::ssize(entry) || exit[i] != entry[i]) {
        set_result(i, exit[i]);
      }
    }
    block_.stack_depth = static_cast<uint32_t>(m_.registers.stack.size());
    block_.rwc = counters_.rwc;
    block_.stack_counter = counters_.stack;
    dst_.finish();
  }

  /// Lines are given anew, so that the same work looks the same whichever block left it.
  void suspend(const PipelineState& pipeline) {
    Unfinished unfinished{pipeline};
    for (const InFlight& write : m_.in_flight) {
      if (write.ready <= m_.cycle) continue;
      unfinished.writes.push_back({write.lreg, write.writer});
      m_.usage.consulted |= 1U << write.lreg;
      set_result(first_old_register + write.lreg, write.before);
    }
    if (unfinished == Unfinished{}) return;

    uint32_t line = first_unfinished_line;
    const auto renumber = [&](Action& action) {
      block_.kept_pcs.push_back({line, action.site.line});
      action.site.line = line++;
    };
    unfinished.pipeline.macros.for_each_action(renumber);
    if (unfinished.pipeline.previous) renumber(unfinished.pipeline.previous->action);
    if (unfinished.pipeline.swap) renumber(*unfinished.pipeline.swap);
    for (Unfinished::Write& write : unfinished.writes) renumber(write.writer);
    block_.unfinished = std::make_shared<const Unfinished>(std::move(unfinished));
  }

  void record_assumptions() {
    Assumptions& assumes = block_.assumes;
    for (const tensix::Pushed& pushed : call_.words) assumes.words.push_back(pushed.word);
    if (!assumes.generality.arguments.empty()) assumes.fixed.assign(assumes.words.size(), ~0U);
    for (const auto& places : assumes.generality.arguments) {
      for (const uint32_t place : places) assumes.fixed[place] = ~immediate_mask;
    }
    assumes.idle = call_.idle;
    // An unfinished write remembers whether it was replayed.
    size_t timed = block_.unfinished ? std::min<size_t>(1, call_.words.size()) : 0;
    if (m_.usage.gaps_matter) timed = call_.words.size();
    for (const tensix::Pushed& pushed : call_.words.last(timed)) assumes.timing.push_back(timing_of(pushed));

    const auto assume = [&](int index) { assumes.registers.push_back({index, state_.known[index]}); };
    assumes.stack_depth = state_.stack_depth;
    for (int i = 0; i < first_stack_register + 2 * static_cast<int>(state_.stack_depth); ++i) {
      if (i < followed_registers ? (m_.usage.consulted >> i & 1) != 0 : !is_never_assumed(i)) assume(i);
    }
    assumes.unfinished = state_.unfinished;
    if (state_.unfinished) {
      for (const Unfinished::Write& write : state_.unfinished->writes) assume(first_old_register + write.lreg);
    }

    const bool has_macros = state_.unfinished && !state_.unfinished->pipeline.macros.empty();
    if (has_macros || std::ranges::any_of(call_.words, uses_counters)) assumes.addressing = call_.addressing();
    if (pinned_) assumes.base = call_.base;
    assumes.validity = dst_.assumed();
  }

  // Hand-written kernels that are right often set bits that mean nothing.
  void record_warnings() {
    for (const Diagnostic& found : findings_.diagnostics()) {
      if (found.kind == Diagnostic::Kind::reserved_bits) continue;
      if (found.kind == Diagnostic::Kind::hazard && m_.interlocked) continue;
      block_.warnings.push_back({found.kind, found.line, found.related_line, found.message});
    }
  }

  void emit_code() {
    const std::vector<Cell>& cells = dst_.cells();
    const auto slots = static_cast<uint32_t>(first_cell_slot + cells.size());
    block_.code = fold(prune(flow_, {.first_carried_slot = slots, .slots = slots}, true), [&](uint32_t slot) {
      return slot < first_cell_slot ? 0 : family_of(cells[slot - first_cell_slot]);
    });
    const auto take_cells = [&](std::vector<Port>& ports, std::vector<CellPort>& taken) {
      for (const auto [slot, operand] : ports) {
        if (slot >= first_cell_slot) taken.push_back({cells[slot - first_cell_slot], operand});
      }
      std::erase_if(ports, [](const Port& port) { return port.slot >= first_cell_slot; });
    };
    take_cells(block_.code.inputs, block_.reads);
    take_cells(block_.code.outputs, block_.writes);
  }

  /// A tile's cells of one kind. In a pinned block, a 32-bit tile's top halves and its low halves are two kinds.
  [[nodiscard]] uint32_t family_of(Cell cell) const {
    const bool halves = pinned_ && is_32_bit(dst_.format());
    const uint32_t tile = cell.address / (halves ? 2 * dst_tile_rows : dst_tile_rows);
    return 1 + 4 * tile + (cell.is_valid_bits ? 2 : 0) + (halves && (cell.address & low_half) != 0 ? 1 : 0);
  }

  const Call& call_;
  const UnitState& state_;
  bool pinned_;
  tensix::Counters counters_;
  Dataflow flow_;
  Findings findings_;
  CardDst dst_;
  std::vector<Note> notes_;
  Machine m_;
  Block block_;
};

}  // namespace

Block compile_block(const Call& call, const Generality& generality, Arch arch, bool ignore_hazards) {
  for (bool pinned = false;; pinned = true) {
    if (auto block = BlockCompiler(call, generality, arch, ignore_hazards, pinned).compile()) return std::move(*block);
  }
}

}  // namespace sfpusim::sfpu
