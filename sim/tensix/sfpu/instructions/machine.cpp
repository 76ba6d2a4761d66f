#include "sim/tensix/sfpu/instructions/machine.hpp"

#include <fmt/core.h>

#include "arch/mad.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"

namespace sfpusim::sfpu {
namespace {

constexpr int lane_number_lreg = 15;
constexpr uint32_t row_mask_shift = 12;

// L4 to L14, as 19 bits.
constexpr std::array<uint32_t, 11> grayskull_constants{0x00000, 0x1f98b, 0x5fc07, 0x1fdc5, 0x1fab2, 0x5f800,
                                                       0x1fc00, 0x5fc00, 0x1d800, 0x5f966, 0x5f584};

// L8 to L14. Firmware sets L11, and kernels are expected to set the last three.
constexpr std::array<uint32_t, 7> reset_constants{0x3f56'594b, 0,           0x3f80'0000, 0xbf80'0000,
                                                  0x3b00'0000, 0xbf2c'c4c7, 0xbeb0'8ff9};

int writable_registers(Arch arch) { return arch == Arch::grayskull ? 4 : 8; }

Word reset_value(int lreg, const MachineSettings& settings, Dataflow& flow, Word lane) {
  const bool grayskull = settings.arch == Arch::grayskull;
  const auto unset = [&](uint32_t usual) {
    return flow.unset(settings.unset_registers.value_or(usual) & (grayskull ? grayskull_mask : ~0U));
  };
  if (lreg < writable_registers(settings.arch) || lreg == macro_lreg) return unset(0);
  if (lreg == lane_number_lreg) return lane << (grayskull ? grayskull_shift : 1);
  if (grayskull) return flow.constant(grayskull_constants[lreg - 4] << grayskull_shift);
  return lreg < 12 ? flow.constant(reset_constants[lreg - 8]) : unset(reset_constants[lreg - 8]);
}

/// What comes of a read that is `missing` cycles early, and the cure.
std::string consequence(Arch arch, uint64_t missing, bool bubble, bool in_macro) {
  if (arch == Arch::grayskull) {
    return fmt::format("and what Grayskull then does is unknown; put {} more TTNOP between them", missing);
  }
  if (in_macro) return "and nothing stalls for a load macro, so it gets the old value; leave a cycle between them";
  std::string_view outcome = "so it gets the old value";
  if (arch == Arch::blackhole) outcome = "and Blackhole's stall misses this read, so it gets the old value";
  if (bubble) outcome = "and only a RISC-V bubble, which is not assured, lets it have the new value";
  return fmt::format("{}; put an SFPNOP between them", outcome);
}

}  // namespace

Machine::Machine(const MachineSettings& settings, Dataflow& dataflow, Findings& found, Code& code)
    : arch(settings.arch),
      flow(dataflow),
      findings(found),
      dst(flow, findings, code, settings.dst_format),
      lane(flow.load(lane_number_slot)),
      interlocked_(settings.interlocked),
      observed_(settings.observed),
      notes_(code.notes) {
  for (int i = 0; i <= macro_lreg; ++i) registers.lreg[i] = reset_value(i, settings, flow, lane);
  registers.macro_config.fill(flow.constant(0));
  registers.lane_config = registers.last_rotated = flow.constant(0);
  registers.prng = flow.load(prng_slot);
  registers.predicate = {flow.lanes(true), flow.lanes(true)};
}

void Machine::begin(const Action& action, int latency) {
  action_ = action;
  latency_ = latency;
  notes_before_ = notes_.size();
  suspected_.fill(std::nullopt);
  std::erase_if(in_flight_, [&](const InFlight& write) { return write.ready <= cycle; });

  enabled_ = select(registers.predicate.in_use, registers.predicate.flag, flow.lanes(true));
  if (const Word rows_off = (registers.lane_config >> row_mask_shift) & 15; rows_off.known() != 0U) {
    enabled_ = enabled_ & ~bit(rows_off, lane >> 3);
  }
}

void Machine::end() {
  if (notes_.size() == notes_before_) note("", flow.constant(0), flow.lanes(true), Note::Number::integer);
}

Mask Machine::setting(Setting which) const {
  const auto position = static_cast<uint32_t>(which);
  const auto known = registers.lane_config.known();
  return known ? flow.lanes((*known >> position & 1) != 0) : bit(registers.lane_config, position);
}

bool Machine::report_early_read(const InFlight& write) {
  const uint64_t missing = write.ready - cycle;
  const bool in_macro = write.writer.scheduled || action_.scheduled;
  // While the replay expander is busy the RISC-V core runs ahead, and its own work leaves no bubble.
  const bool bubble = gap_cycles - write.gap_cycles >= missing && !write.writer.replayed && !in_macro;
  const std::string lreg = fmt::format("L{}", write.lreg);
  findings.add(Diagnostic::Kind::hazard, action_.site, lreg,
               fmt::format("{} reads {} {} {} before {} has written it, {}", describe(action_.site), lreg, missing,
                           missing == 1 ? "cycle" : "cycles", describe(write.writer.site),
                           consequence(arch, missing, bubble, in_macro)),
               write.writer.site);
  return !interlocked_ && !bubble && arch != Arch::grayskull;
}

Word Machine::read_to_move(int lreg) {
  for (const InFlight& write : in_flight_) {
    // A load macro's instructions run side by side, and each reads what was there when the cycle began.
    if (write.lreg == lreg && (write.issued == cycle || report_early_read(write))) return write.before;
  }
  return registers.lreg[lreg];
}

Word Machine::read(int lreg, Mask lanes) {
  const Word value = flow.within(read_to_move(lreg), lanes);
  if (!flow.nodes()[value.id].maybe_unset) return value;
  std::optional<uint32_t>& read = suspected_[lreg];
  if (!read) {
    const bool constant = lreg >= 8 && lreg != macro_lreg;
    read = findings.suspect(action_.site, fmt::format("L{}", lreg),
                            constant ? "without the kernel's init, a card has the last kernel's constant there"
                                     : "a card has whatever the last kernel left there");
  }
  return flow.checked(value, *read);
}

void Machine::write(int lreg, Word value, Mask lanes) {
  if (lreg < writable_registers(arch) || lreg == macro_lreg) write_constant(lreg, value, lanes);
}

void Machine::write_constant(int lreg, Word value, Mask lanes) {
  Word& target = registers.lreg[lreg];
  if (!lanes.is_none()) {
    in_flight_.push_back({lreg, target, cycle, cycle + latency_, gap_cycles, action_});
    target = select(lanes, value, flow.within(target, ~lanes));
  }
  if (observed_) note(fmt::format("L{}", lreg), target, lanes, number_made_by(action_.in, arch));
}

void Machine::write_flag(Mask flag) {
  registers.predicate.flag = flow.simplified(select(enabled_, flag, registers.predicate.flag));
  note_flag(enabled_);
}

void Machine::set_predicate(Predicate predicate) {
  registers.predicate = {flow.simplified(predicate.flag), flow.simplified(predicate.in_use)};
  note_flag(flow.lanes(true));
}

void Machine::note_flag(Mask lanes) {
  if (observed_) note("flag", select(registers.predicate.flag, 1U, 0U), lanes, Note::Number::sign_magnitude);
}

Word Machine::next_random() {
  const Word state = registers.prng;
  registers.prng = select(enabled_, flow.apply(VectorOp::prng_step, state), state);
  return state;
}

Word Machine::argument(int index) { return flow.load(first_argument_slot + index); }

void Machine::stored(Word value, Mask lanes) { note("Dst", value, lanes, number_made_by(action_.in, arch)); }

void Machine::note(std::string target, Word value, Mask lanes, Note::Number number) {
  if (!observed_) return;
  flow.watch(static_cast<uint32_t>(notes_.size()), value, lanes);
  const Opcode opcode = action_.in.opcode;
  notes_.push_back({.word = action_.site.word,
                    .file = std::string(action_.site.file),
                    .line = action_.site.line,
                    .target = std::move(target),
                    .number = number,
                    .access = accesses_dst(opcode) ? dst.place(action_.address) : Note::nowhere,
                    .stores = opcode == Opcode::sfpstore});
}

}  // namespace sfpusim::sfpu
