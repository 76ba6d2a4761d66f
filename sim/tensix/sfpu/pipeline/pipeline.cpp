#include "sim/tensix/sfpu/pipeline/pipeline.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/tensix/sfpu/instructions/traits.hpp"
#include "sim/tensix/sfpu/pipeline/load_macro.hpp"

namespace sfpusim::sfpu {
namespace {

using enum Opcode;
using tensix::Counters;
using tensix::Fetched;

constexpr int first_template_vd = 12;
constexpr int longest_latency = 4;

/// What may not issue on the cycle after one of Wormhole's row shuffles, besides readers of its results.
bool clashes_with_shuffle(const Action& shuffle, const Action& next) {
  const Instruction& in = next.in;
  switch (in.opcode) {
    case sfpshft2: return !shuffles_rows(in);
    case sfpsetcc:
    case sfpencc:
    case sfpcompc:
    case sfppushc:
    case sfppopc:
    case sfpconfig:
    case sfpswap:
    case sfptransp:
    case sfpstore:
    case sfpnop: return false;
    default:
      if (unit_of(in.opcode) == Unit::simple || unit_of(in.opcode) == Unit::round) return true;
      return shuffle.in.mod == 2 && next.result >= 1 && next.result <= 3;
  }
}

class Pipeline {
 public:
  Pipeline(Machine& machine, Counters& counters, int dst_tile)
      : m_(machine), counters_(counters), first_row_(dst_tile * dst_tile_rows), start_(machine.cycle) {}

  void seed(const Step& step) {
    const Word seed = step.argument >= 0 ? m_.argument(step.argument) : m_.flow.constant(step.word);
    m_.registers.prng = m_.flow.apply(VectorOp::prng_seed, seed, m_.lane);
  }

  void issue(const Fetched& fetched, const Site& site, uint32_t step, uint32_t gap) {
    m_.gap_cycles += gap;
    Issue issue{.word = fetched.word,
                .source = {fetched.file, fetched.line},
                .step = step,
                .gap = gap,
                .replayed = fetched.replayed,
                .recorded_only = fetched.recorded_only};
    const bool for_sfpu = !fetched.recorded_only && is_sfpu(opcode_of(fetched.word));
    const std::optional<Action> action = fetched.recorded_only ? std::nullopt : prepare(fetched, site);
    if (action) issue.reason = stall_for(*action);
    if (issue.reason != Issue::Stall::none) {
      issue.stall = 1;
      run_cycle(std::nullopt, false);
    }
    issue.cycle = static_cast<uint32_t>(m_.cycle - start_);
    timeline_.issues.push_back(issue);
    timeline_.sfpu_instructions += for_sfpu ? 1 : 0;
    run_cycle(action, for_sfpu);
  }

  Timeline finish() {
    timeline_.cycles = static_cast<uint32_t>(m_.cycle - start_);
    while (!macros_.empty()) {
      if (const Action* stuck = macros_.stuck(m_)) {
        hazard(stuck->site, "stuck", {},
               fmt::format("{}, which a load macro scheduled, waits for more instructions than follow it, so on a card "
                           "it runs late or never; end with SFPNOPs",
                           describe(stuck->site)));
      }
      run_cycle(std::nullopt, true);
    }
    m_.cycle += longest_latency;
    return std::move(timeline_);
  }

 private:
  struct Issued {
    Action action;
    uint64_t cycle;
  };

  void hazard(const Site& site, std::string_view subject, const Site& related, std::string message) {
    m_.findings.add(Diagnostic::Kind::hazard, site, subject, std::move(message), related);
  }

  Instruction decoded(const Fetched& fetched, const Site& site) {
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
  std::optional<Action> prepare(const Fetched& fetched, const Site& site) {
    const Instruction in = decoded(fetched, site);
    if (!is_sfpu(in.opcode)) {
      if (!is_inert(in.opcode)) counters_.apply(in, m_.arch);
      return std::nullopt;
    }
    Action action = action_for(in, site, m_.arch);
    action.argument = fetched.argument;
    action.replayed = fetched.replayed;
    if (accesses_dst(in.opcode)) action.address = (first_row_ + counters_.access(in, m_.arch)) % dst_rows;
    // A load macro takes the top bit of its register from the bottom bit of the whole address.
    if (in.opcode == sfploadmacro) action.result = in.vd % 4 + static_cast<int>(action.address % 2) * 4;
    if (!is_template(action)) return action;
    m_.registers.macro_config[in.vd - first_template_vd] = m_.flow.constant(fetched.word);
    return std::nullopt;
  }

  /// A VD of 12 to 15 stores the word for load macros to use, and runs nothing.
  [[nodiscard]] bool is_template(const Action& action) const {
    if (m_.arch == Arch::grayskull || action.in.opcode == sfpconfig || action.in.vd < first_template_vd) return false;
    const Mask disabled = m_.setting(Setting::disable_backdoor_load);
    if (!disabled.is_all() && !disabled.is_none()) {
      refuse(action.site, "with a VD of 12 or more, DISABLE_BACKDOOR_LOAD must be the same in every lane");
    }
    return disabled.is_none();
  }

  /// What the thread issued to the vector unit on the cycle before this one.
  [[nodiscard]] const Action* previous() const {
    return last_ && last_->cycle + 1 == m_.cycle ? &last_->action : nullptr;
  }

  [[nodiscard]] Issue::Stall stall_for(const Action& action) const {
    const Action* before = previous();
    if (before == nullptr || action.in.opcode == sfpnop) return Issue::Stall::none;
    const bool blackhole = m_.arch == Arch::blackhole;
    if (before->in.opcode == sfpswap || (blackhole && shuffles_rows(before->in))) return Issue::Stall::unit_busy;
    if (!blackhole || unit_of(before->in.opcode) != Unit::mad) return Issue::Stall::none;
    const uint32_t written = (before->in.mod & indirect_vd) != 0 ? ~0U : (1U << before->result) & 0xff;
    return (written & reads_seen_by_stall(action.in)) != 0 ? Issue::Stall::operand : Issue::Stall::none;
  }

  void check_wormhole(const Action& action) {
    const Action* before = previous();
    if (before == nullptr || !shuffles_rows(before->in) || !clashes_with_shuffle(*before, action)) return;
    hazard(
        action.site, "shuffle", before->site,
        fmt::format("{} may not issue on the cycle after {}, and the result is undefined; put an SFPNOP between them",
                    describe(action.site), describe(before->site)));
  }

  void check_grayskull(const Action& action) {
    const Opcode opcode = action.in.opcode;
    if (const Action* before = previous(); before != nullptr && before->in.opcode == sfpstore && opcode == sfpload) {
      hazard(action.site, "Dst", before->site,
             fmt::format("{} directly follows {}, and what Grayskull then does is unknown; put a TTNOP between them",
                         describe(action.site), describe(before->site)));
    }
    if (flag_writer_ && opcode != sfpencc && opcode != sfppopc) {
      const uint64_t ready = flag_writer_->cycle + grayskull_flag_latency(flag_writer_->action.in);
      if (m_.cycle < ready) {
        hazard(action.site, "flags", flag_writer_->action.site,
               fmt::format("{} uses the flags before {} has set them, and what Grayskull then does is unknown; put {} "
                           "more TTNOP between them",
                           describe(action.site), describe(flag_writer_->action.site), ready - m_.cycle));
      }
    }
    if (grayskull_flag_latency(action.in) != 0) flag_writer_ = {action, m_.cycle};
  }

  void run(const Action& action) {
    m_.begin(action, latency(action.in, m_.arch));
    carry_out(m_, action);
    m_.end();
  }

  void run_cycle(const std::optional<Action>& action, bool issued) {
    if (action && m_.arch == Arch::wormhole) check_wormhole(*action);
    if (action && m_.arch == Arch::grayskull) check_grayskull(*action);
    if (!macros_.empty()) {
      run_beside_macros(action, macros_.tick(m_, issued));
    } else if (action) {
      run(*action);
    }
    if (action && action->in.opcode == sfploadmacro) macros_.schedule(m_, *action);
    if (action) last_ = {*action, m_.cycle};
    ++m_.cycle;
  }

  // The simple sub-unit comes last, so that the others see the flags as they were when the cycle began.
  void run_beside_macros(const std::optional<Action>& action, const MacroQueue::Due& due) {
    for (const Unit unit : {Unit::load, Unit::store, Unit::mad, Unit::round, Unit::simple}) {
      const bool wanted = action && unit_of(action->in.opcode) == unit;
      const std::optional<Action> scheduled = unit == Unit::load ? std::nullopt : due[static_cast<size_t>(unit)];
      if (scheduled) run(*scheduled);
      if (wanted && !scheduled) run(*action);
      if (wanted && scheduled) {
        hazard(action->site, "sub-unit", scheduled->site,
               fmt::format("{} is discarded, because {}, which a load macro scheduled, has its sub-unit on that cycle",
                           describe(action->site), describe(scheduled->site)));
      }
    }
  }

  Machine& m_;
  Counters& counters_;
  uint32_t first_row_;
  uint64_t start_;
  Timeline timeline_;
  MacroQueue macros_;
  std::optional<Issued> last_;
  std::optional<Issued> flag_writer_;
};

}  // namespace

Timeline run_stream(Machine& machine, Frontend& frontend, const Program& program, std::span<const Step> steps,
                    int dst_tile) {
  frontend.counters.rewind();
  Pipeline pipeline(machine, frontend.counters, dst_tile);
  uint32_t gap = 0;
  for (uint32_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    gap += step.gap;
    if (step.kind == Step::Kind::seed) {
      pipeline.seed(step);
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
