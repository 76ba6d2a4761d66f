#include "sim/tensix/sfpu/pipeline/rules.hpp"

#include <fmt/core.h>

#include <utility>

namespace sfpusim::sfpu {
namespace {

using enum Opcode;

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

/// What `next` may see the old or the new value of, because SFPCONFIG has only just set it.
std::string_view unsettled_config(const Issued& config, const Issued& next) {
  const int target = config.action.in.vd;
  const Instruction& in = next.action.in;
  if (config.switched_backdoor && in.opcode != sfpconfig && in.vd >= first_template_vd) return "DISABLE_BACKDOOR_LOAD";
  if (target < first_sequence && next.is_template) return "a template";
  if (in.opcode != sfploadmacro) return "";
  if (target == first_sequence + in.index) return "its sequence";
  return target == misc_config ? "Misc" : "";
}

/// Whether running it a second time changes nothing.
bool bears_repeating(const Issued& issued) {
  const Opcode opcode = issued.action.in.opcode;
  return issued.is_template || (unit_of(opcode) == Unit::load && opcode != sfploadmacro) || opcode == sfpstore;
}

const Action* working(const MacroQueue::Due& running, Unit unit) {
  const std::optional<Action>& action = running[static_cast<size_t>(unit)];
  return action && action->in.opcode != sfpnop ? &*action : nullptr;
}

}  // namespace

void report_hazard(Machine& m, const Site& site, std::string_view subject, const Site& related, std::string message) {
  m.findings.add(Diagnostic::Kind::hazard, site, subject, std::move(message), related);
}

bool constrains_next(const Issued& issued, Arch arch) {
  const Instruction& in = issued.action.in;
  if (issued.is_template) return repeats_next(issued, arch);
  if (in.opcode == sfpconfig) return in.vd <= misc_config || issued.switched_backdoor;
  if (arch == Arch::grayskull) return in.opcode == sfpstore;
  return in.opcode == sfpswap || shuffles_rows(in) || (arch == Arch::blackhole && unit_of(in.opcode) == Unit::mad);
}

bool repeats_next(const Issued& before, Arch arch) {
  return arch == Arch::wormhole && before.is_template && before.action.in.opcode == sfpswap;
}

Issue::Stall stall_for(const Issued& before, const Action& next, Arch arch) {
  const Instruction& in = before.action.in;
  if (before.is_template || next.in.opcode == sfpnop) return Issue::Stall::none;
  const bool blackhole = arch == Arch::blackhole;
  if (in.opcode == sfpswap || (blackhole && shuffles_rows(in))) return Issue::Stall::unit_busy;
  if (!blackhole || unit_of(in.opcode) != Unit::mad) return Issue::Stall::none;
  const uint32_t written = (in.mod & indirect_vd) != 0 ? ~0U : (1U << before.action.result) & 0xff;
  return (written & reads_seen_by_stall(next.in)) != 0 ? Issue::Stall::operand : Issue::Stall::none;
}

void check_sequence(Machine& m, const Issued& before, const Issued& next) {
  const Action& first = before.action;
  const Action& second = next.action;
  const auto hazard = [&](std::string_view subject, std::string_view fault, std::string_view outcome) {
    report_hazard(m, second.site, subject, first.site,
                  fmt::format("{} {} {}, {}; put {} between them", describe(second.site), fault, describe(first.site),
                              outcome, m.arch == Arch::grayskull ? "a TTNOP" : "an SFPNOP"));
  };
  if (m.arch == Arch::grayskull) {
    if (second.in.opcode == sfpload) hazard("Dst", "directly follows", "and what Grayskull then does is unknown");
  } else if (first.in.opcode == sfpconfig) {
    const std::string_view what = unsettled_config(before, next);
    if (what.empty()) return;
    hazard("config", "directly follows",
           fmt::format("which sets {}, so a card may use the old value or the new", what));
  } else if (repeats_next(before, m.arch)) {
    if (!bears_repeating(next)) hazard("template", "directly follows the template", "so Wormhole runs it twice");
  } else if (m.arch == Arch::wormhole && shuffles_rows(first.in) && !next.is_template &&
             clashes_with_shuffle(first, second)) {
    hazard("shuffle", "may not issue on the cycle after", "and the result is undefined");
  }
}

void check_side_by_side(Machine& m, const MacroQueue::Due& running, const std::optional<Action>& swap) {
  const auto hazard = [&](const Action& action, std::string_view when, const Action& other, std::string_view why) {
    report_hazard(m, action.site, when, other.site,
                  fmt::format("{} runs on {} {}, {}, so the result is undefined; move one of them by a cycle",
                              describe(action.site), when, describe(other.site), why));
  };
  const Action* simple = working(running, Unit::simple);
  const Action* round = working(running, Unit::round);
  const Action* mad = working(running, Unit::mad);
  if (simple != nullptr && round != nullptr && (simple->result == macro_lreg) == (round->result == macro_lreg)) {
    hazard(*simple, "the same cycle as", *round, "which is allowed only if just one of them writes L16");
  }
  constexpr std::string_view holds = "which a load macro scheduled and which holds that sub-unit too";
  if (simple != nullptr && mad != nullptr && simple->scheduled && simple->in.opcode == sfpswap) {
    hazard(*mad, "the same cycle as", *simple, holds);
  }
  for (const Action* action : {simple, round}) {
    if (swap && action != nullptr) hazard(*action, "the cycle after", *swap, holds);
  }
}

}  // namespace sfpusim::sfpu
