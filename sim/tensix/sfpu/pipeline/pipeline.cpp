#include "sim/tensix/sfpu/pipeline/pipeline.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/bit_field.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"

namespace sfpusim::sfpu {
namespace {

using enum Opcode;
using tensix::Fetched;

constexpr int longest_latency = 4;

bool waits_for_vector_unit(uint32_t word, Arch arch) {
  return opcode_of(word) == stallwait && bit_set(word, arch == Arch::blackhole ? 11 : 14);
}

}  // namespace

Pipeline::Pipeline(Machine& machine, tensix::Counters& counters, uint32_t first_row, PipelineState state)
    : m_(machine), counters_(counters), first_row_(first_row), start_(machine.cycle), state_(std::move(state)) {}

void Pipeline::issue(const Fetched& fetched, const Site& site, uint32_t step, uint32_t gap) {
  m_.gap_cycles += gap;
  Issue issue{.word = fetched.word,
              .source = {fetched.file, fetched.line},
              .step = step,
              .gap = gap,
              .replayed = fetched.replayed,
              .recorded_only = fetched.recorded_only};
  const uint32_t arrival = cycles();
  const std::optional<Issued> issued = fetched.recorded_only ? std::nullopt : prepare(fetched, site);
  const std::optional<Issued> before = state_.previous;
  if (issued && before && !issued->is_template) issue.reason = stall_for(*before, issued->action, m_.arch);
  if (issue.reason != Issue::Stall::none) idle();
  if (!fetched.recorded_only && waits_for_vector_unit(fetched.word, m_.arch) && !state_.macros.empty()) {
    issue.reason = Issue::Stall::unit_busy;
    drain();
  }
  if (issued && before && repeats_next(*before, m_.arch) && !m_.interlocked && issued->action.in.opcode != sfpnop) {
    issue.reason = Issue::Stall::unit_busy;
    run_cycle(issued, true);
    state_.previous.reset();
  }
  issue.cycle = cycles();
  issue.stall = static_cast<uint8_t>(issue.cycle - arrival);
  timeline_.issues.push_back(issue);
  timeline_.sfpu_instructions += issued ? 1 : 0;
  run_cycle(issued, issued.has_value());
}

void Pipeline::drain() {
  while (!state_.macros.empty()) {
    if (const Action* stuck = state_.macros.stuck(m_)) {
      report_hazard(
          m_, stuck->site, "stuck", {},
          fmt::format("{}, which a load macro scheduled, waits for more instructions than follow it, so on a card "
                      "it runs late or never; end with SFPNOPs",
                      describe(stuck->site)));
    }
    run_cycle(std::nullopt, true);
  }
}

Timeline Pipeline::finish() {
  timeline_.cycles = cycles();
  drain();
  m_.cycle += longest_latency;
  return std::move(timeline_);
}

Instruction Pipeline::decoded(const Fetched& fetched, const Site& site) {
  if (fetched.replayed && fetched.word == 0) refuse(site, "TTREPLAY plays an entry that was never recorded");
  const std::optional<Instruction> in = decode(fetched.word, m_.arch);
  if (!in) refuse(site, why_undecodable(fetched.word, m_.arch));
  if (in->opcode == replay) refuse(site, "a TTREPLAY cannot be recorded and run by another");

  const uint32_t unknown_modes = in->mod & ~mode_bits(in->opcode, m_.arch);
  if (const uint32_t bits = in->reserved | unknown_modes << (in->opcode == sfplut ? 16 : 0); bits != 0) {
    m_.findings.add(Diagnostic::Kind::reserved_bits, site, "",
                    fmt::format("{} sets bits {:#08x}, which mean nothing on {} and are ignored here", describe(site),
                                bits, name(m_.arch)));
  }
  return *in;
}

/// Does the part of an instruction that needs no sub-unit, and returns the rest.
std::optional<Issued> Pipeline::prepare(const Fetched& fetched, const Site& site) {
  const Instruction in = decoded(fetched, site);
  if (!is_sfpu(in.opcode)) {
    counters_.apply(fetched.word, m_.arch);
    return std::nullopt;
  }
  Action action = action_for(in, site, m_.arch);
  action.argument = fetched.argument;
  action.replayed = fetched.replayed;
  if (accesses_dst(in.opcode)) action.address = (first_row_ + counters_.access(in, m_.arch)) % dst_rows;
  // A load macro takes the top bit of its register from the bottom bit of the whole address.
  if (in.opcode == sfploadmacro) action.result = in.vd % 4 + static_cast<int>(action.address % 2) * 4;
  if (!is_template(action)) return Issued{action};
  m_.write_macro_config(in.vd - first_template_vd, m_.flow.constant(fetched.word), m_.flow.lanes(true));
  return Issued{action, true};
}

/// A VD of 12 to 15 stores the word for load macros to use, and runs nothing.
bool Pipeline::is_template(const Action& action) const {
  if (m_.arch == Arch::grayskull || action.in.opcode == sfpconfig || action.in.vd < first_template_vd) return false;
  const Mask disabled = m_.setting(Setting::disable_backdoor_load);
  if (!disabled.is_all() && !disabled.is_none()) {
    refuse(action.site, "with a VD of 12 or more, DISABLE_BACKDOOR_LOAD must be the same in every lane");
  }
  return disabled.is_none();
}

void Pipeline::check_grayskull_flags(const Action& action) {
  const Opcode opcode = action.in.opcode;
  if (flag_writer_ && opcode != sfpencc && opcode != sfppopc) {
    const uint64_t ready = flag_writer_->cycle + grayskull_flag_latency(flag_writer_->action.in);
    if (m_.cycle < ready) {
      report_hazard(
          m_, action.site, "flags", flag_writer_->action.site,
          fmt::format("{} uses the flags before {} has set them, and what Grayskull then does is unknown; put {} "
                      "more TTNOP between them",
                      describe(action.site), describe(flag_writer_->action.site), ready - m_.cycle));
    }
  }
  if (grayskull_flag_latency(action.in) != 0) flag_writer_ = {action, m_.cycle};
}

void Pipeline::run(const Action& action) {
  m_.begin(action, latency(action.in, m_.arch));
  carry_out(m_, action);
  m_.end();
}

void Pipeline::run_cycle(std::optional<Issued> issued, bool for_sfpu) {
  const Action* action = issued && !issued->is_template ? &issued->action : nullptr;
  if (issued && state_.previous) check_sequence(m_, *state_.previous, *issued);
  if (action != nullptr && m_.arch == Arch::grayskull) check_grayskull_flags(*action);
  const Word lane_config = m_.registers.lane_config;
  if (!state_.macros.empty() || state_.swap) {
    run_beside_macros(action, state_.macros.tick(m_, for_sfpu));
  } else if (action != nullptr) {
    run(*action);
  }
  if (action != nullptr && action->in.opcode == sfploadmacro) state_.macros.schedule(m_, *action);
  if (action != nullptr && action->in.opcode == sfpconfig) {
    const auto backdoor = static_cast<uint32_t>(Setting::disable_backdoor_load);
    issued->switched_backdoor = bit(lane_config ^ m_.registers.lane_config, backdoor).is_all();
  }
  state_.previous = issued && constrains_next(*issued, m_.arch) ? issued : std::nullopt;
  ++m_.cycle;
}

// The simple sub-unit comes last, so that the others see the flags as they were when the cycle began.
void Pipeline::run_beside_macros(const Action* action, MacroQueue::Due running) {
  if (action != nullptr && unit_of(action->in.opcode) == Unit::load) {
    run(*action);
  } else if (action != nullptr) {
    std::optional<Action>& taken = running[static_cast<size_t>(unit_of(action->in.opcode))];
    if (taken) {
      report_hazard(
          m_, action->site, "sub-unit", taken->site,
          fmt::format("{} is discarded, because {}, which a load macro scheduled, has its sub-unit on that cycle",
                      describe(action->site), describe(taken->site)));
    } else {
      taken = *action;
    }
  }
  check_side_by_side(m_, running, state_.swap);
  for (const Unit unit : {Unit::store, Unit::mad, Unit::round, Unit::simple}) {
    if (const std::optional<Action>& due = running[static_cast<size_t>(unit)]) run(*due);
  }
  const std::optional<Action>& simple = running[static_cast<size_t>(Unit::simple)];
  state_.swap = simple && simple->scheduled && simple->in.opcode == sfpswap ? simple : std::nullopt;
}

Timeline run_stream(Machine& machine, Frontend& frontend, const Program& program, std::span<const Step> steps,
                    int dst_tile) {
  frontend.counters.rewind();
  Pipeline pipeline(machine, frontend.counters, dst_tile * dst_tile_rows);
  uint32_t gap = 0;
  for (uint32_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    gap += step.gap;
    if (step.kind == Step::Kind::seed) {
      const Word seed = step.argument >= 0 ? machine.argument(step.argument) : machine.flow.constant(step.word);
      machine.registers.prng = machine.flow.apply(VectorOp::prng_seed, seed, machine.lane);
      continue;
    }
    for (const Fetched& fetched : frontend.replay.push(step, machine.arch)) {
      const std::string_view file =
          fetched.file < program.files.size() ? program.files[fetched.file] : std::string_view();
      pipeline.issue(fetched, {fetched.word, file, fetched.line}, index, std::exchange(gap, 0));
    }
  }
  return pipeline.finish();
}

}  // namespace sfpusim::sfpu
