#include "sim/tensix/sfpu/pipeline/load_macro.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sfpusim::sfpu {
namespace {

// A sequence has one byte for each sub-unit: what to run in bits 2:0, its delay in bits 5:3, and these.
constexpr uint32_t uses_macro_lreg = 0x40;
constexpr uint32_t load_goes_to_vb = 0x80;  // For the store: it keeps its own VD.

uint32_t config(Machine& m, int index, const Site& site) {
  const auto value = m.macro_config(index).known();
  if (!value) refuse(site, "SFPLOADMACRO's configuration must be the same in every lane and for every tile");
  return *value;
}

/// The same, for an SFPLOADMACRO that is about to depend on it.
uint32_t checked_config(Machine& m, int index, const Site& site) {
  if (m.usage.origins[first_macro_config + index].kind == Origin::left_over) {
    const std::string subject = index == misc_config
                                    ? "Misc"
                                    : fmt::format("{} {}", index < first_sequence ? "template" : "sequence", index % 4);
    m.findings.add(Diagnostic::Kind::uninitialized, site, subject,
                   fmt::format("{} uses the load macros' {}, which the kernel never set; a card has whatever the last "
                               "kernel left there, and may hang. Set it with SFPCONFIG {}",
                               describe(site), subject, index));
  }
  return config(m, index, site);
}

bool has_vb_field(const Instruction& in) {
  using enum Opcode;
  switch (in.opcode) {
    case sfpand:
    case sfpor: return in.mod != 0;
    case sfpshft2:
    case sfpstochrnd:
    case sfparecip: return true;
    default: return unit_of(in.opcode) == Unit::mad;
  }
}

/// The word that a sequence's byte picks, or SFPNOP if the sub-unit cannot run it.
uint32_t picked_word(Machine& m, Unit unit, uint32_t choice, const Site& site) {
  constexpr uint32_t nop = static_cast<uint32_t>(Opcode::sfpnop) << 24;
  if (choice == 1) refuse(site, "SFPLOADMACRO's sequence picks instruction 1, which is undefined");
  uint32_t word = choice == 2 ? nop : static_cast<uint32_t>(Opcode::sfpstore) << 24;
  if (choice >= 4) word = checked_config(m, static_cast<int>(choice) - 4, site);
  const Opcode opcode = opcode_of(word);
  if (is_sfpu(opcode) && find_form(opcode, m.arch) != nullptr && unit_of(opcode) == unit) return word;
  if (unit == Unit::store)
    refuse(site, "SFPLOADMACRO's sequence gives the store sub-unit something other than SFPSTORE");
  return nop;
}

Action scheduled_action(Machine& m, const Action& load, Unit unit, uint32_t byte) {
  const Site site{picked_word(m, unit, byte & 7, load.site), load.site.file, load.site.line};
  Action action = action_for(decode(site.word, m.arch).value_or(Instruction{}), site, m.arch);
  action.scheduled = true;
  Instruction& in = action.in;
  const bool to_vb = (byte & load_goes_to_vb) != 0;
  if (unit == Unit::store) {
    const uint32_t settings = config(m, misc_config, load.site);
    in.mod = (settings >> (4 + load.in.index) & 1) != 0 ? load.in.mod : static_cast<int>(settings & 15);
    if (!to_vb) in.vd = load.result;
    action.address = load.address;
  } else {
    (to_vb ? in.vb : in.vc) = in.vd = load.result;
  }
  action.result = (byte & uses_macro_lreg) != 0 ? macro_lreg : in.vd;
  return action;
}

}  // namespace

Action action_for(Instruction in, const Site& site, Arch arch) {
  in.mod &= static_cast<int>(mode_bits(in.opcode, arch));
  if (!has_vb_field(in)) in.vb = in.vd;
  if (in.opcode == Opcode::sfpaddi || in.opcode == Opcode::sfpmuli) in.vc = in.vd;
  return {in, site, in.vd};
}

void MacroQueue::schedule(Machine& m, const Action& load) {
  const uint32_t sequence = checked_config(m, first_sequence + load.in.index, load.site);
  for (const Unit unit : {Unit::simple, Unit::mad, Unit::round, Unit::store}) {
    const uint32_t byte = sequence >> (8 * static_cast<int>(unit)) & 0xff;
    const uint32_t delay = byte >> 3 & 7;
    const bool runs = (byte & 7) != 0;
    // It displaces whatever was due on the same cycle, even if it has nothing to run there.
    if (runs || delay != 0) {
      std::erase_if(waiting_, [&](const Waiting& other) { return other.unit == unit && other.delay == delay; });
    }
    // Misc says how delays are counted, and in what format a store is.
    if (runs && (delay != 0 || unit == Unit::store)) checked_config(m, misc_config, load.site);
    if (runs) waiting_.push_back({unit, delay, scheduled_action(m, load, unit, byte)});
  }
}

const Action* MacroQueue::stuck(Machine& m) const {
  for (const Waiting& entry : waiting_) {
    const bool counts_instructions =
        (config(m, misc_config, entry.action.site) >> (8 + static_cast<int>(entry.unit)) & 1) != 0;
    if (counts_instructions && entry.delay > 0) return &entry.action;
  }
  return nullptr;
}

MacroQueue::Due MacroQueue::tick(Machine& m, bool issued) {
  Due due;
  const bool counts = issued || stuck(m) == nullptr;
  for (const Waiting& entry : waiting_) {
    if (entry.delay == 0) due[static_cast<size_t>(entry.unit)] = entry.action;
  }
  std::erase_if(waiting_, [](const Waiting& entry) { return entry.delay == 0; });
  for (Waiting& entry : waiting_) entry.delay -= counts ? 1 : 0;
  return due;
}

}  // namespace sfpusim::sfpu
