#include "sim/tensix/sfpu/instructions/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "arch/mad.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"

namespace sfpusim::sfpu {
namespace {

constexpr uint32_t row_mask_shift = 12;

// L4 to L14, as 19 bits.
constexpr std::array<uint32_t, 11> grayskull_constants{0x00000, 0x1f98b, 0x5fc07, 0x1fdc5, 0x1fab2, 0x5f800,
                                                       0x1fc00, 0x5fc00, 0x1d800, 0x5f966, 0x5f584};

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

bool is_constant_lreg(int lreg) { return lreg >= 8 && lreg != macro_lreg; }

std::string_view left_over_advice(int lreg) {
  return is_constant_lreg(lreg) ? "without the kernel's init, a card has the last kernel's constant there"
                                : "a card has whatever the last kernel left there";
}

bool writes_indirectly(const Action& action) {
  return unit_of(action.in.opcode) == Unit::mad && (action.in.mod & indirect_vd) != 0 && action.result != macro_lreg;
}

/// Whether its result is made from all that it reads. Half-word loads, x ^ x and x - x are ways to set a register.
bool passes_on_origin(const Instruction& in) {
  const bool cancels = in.opcode == Opcode::sfpxor || (in.opcode == Opcode::sfpiadd && (in.mod & 3) == 2);
  return unit_of(in.opcode) != Unit::load && !(cancels && in.vb == in.vc);
}

}  // namespace

Machine::Machine(const MachineSettings& settings, Dataflow& dataflow, Findings& found, Dst& memory,
                 std::vector<Note>& notes)
    : arch(settings.arch),
      interlocked(settings.interlocked),
      flow(dataflow),
      findings(found),
      dst(memory),
      lane(flow.load(lane_number_slot)),
      observed_(settings.observed),
      piecewise_(settings.piecewise),
      notes_(notes) {
  for (int i = 0; i <= macro_lreg; ++i) registers.lreg[i] = reset_value(i, settings, flow, lane);
  registers.macro_config.fill(flow.constant(0));
  disown_macro_config();
  registers.lane_config = flow.constant(0);
  registers.last_rotated = flow.unset(settings.unset_registers.value_or(0));
  registers.prng = flow.load(prng_slot);
  registers.predicate = {flow.lanes(true), flow.lanes(true)};
}

void Machine::begin(const Action& action, int latency) {
  action_ = action;
  latency_ = latency;
  notes_before_ = notes_.size();
  suspected_.fill(std::nullopt);
  origin_ = {};
  std::erase_if(in_flight, [&](const InFlight& write) { return write.ready <= cycle; });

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

bool Machine::report_early_read(const InFlight& write, bool indirectly) {
  const uint64_t missing = write.ready - cycle;
  const bool in_macro = write.writer.scheduled || action_.scheduled;
  // While the replay expander is busy the RISC-V core runs ahead, and its own work leaves no bubble.
  const bool bubble = gap_cycles - write.gap_cycles >= missing && !write.writer.replayed && !in_macro;
  const bool gets_old_value = !interlocked && !bubble && arch != Arch::grayskull;
  usage.gaps_matter |= !in_macro;
  if (piecewise_ && (indirectly || writes_indirectly(write.writer))) return gets_old_value;
  const std::string lreg = fmt::format("L{}", write.lreg);
  findings.add(Diagnostic::Kind::hazard, action_.site, lreg,
               fmt::format("{} reads {} {} {} before {} has written it, {}", describe(action_.site), lreg, missing,
                           missing == 1 ? "cycle" : "cycles", describe(write.writer.site),
                           consequence(arch, missing, bubble, in_macro)),
               write.writer.site);
  return gets_old_value;
}

std::optional<Word> Machine::old_value(int lreg, bool indirectly) {
  for (const InFlight& write : in_flight) {
    // A load macro's instructions run side by side, and each reads what was there when the cycle began.
    if (write.lreg == lreg && (write.issued == cycle || report_early_read(write, indirectly))) {
      usage.consulted |= 1U << lreg;
      return write.before;
    }
  }
  return std::nullopt;
}

Word Machine::settled(int lreg) {
  usage.read(lreg);
  return registers.lreg[lreg];
}

Word Machine::read_to_move(int lreg) { return old_value(lreg, false).value_or(settled(lreg)); }

Word Machine::read(int lreg, Mask lanes) {
  const std::optional<Word> old = old_value(lreg, false);
  const Origin origin = usage.origins[lreg];
  if (!old && origin_.kind == Origin::kernel && passes_on_origin(action_.in)) {
    const Origin computed{static_cast<uint8_t>(Origin::computed + lreg), action_.site.line};
    origin_ = origin.kind == Origin::left_over ? computed : origin;
  }
  return checked(lreg, flow.narrowed(old.value_or(settled(lreg)), lanes));
}

Word Machine::read_indirectly(int lreg, Mask lanes) {
  return checked(lreg, flow.within(old_value(lreg, true).value_or(settled(lreg)), lanes));
}

Word Machine::checked(int lreg, Word value) {
  if (!flow.nodes()[value.id].maybe_unset) return value;
  std::optional<uint32_t>& read = suspected_[lreg];
  if (!read) read = findings.suspect(action_.site, fmt::format("L{}", lreg), left_over_advice(lreg));
  return flow.checked(value, *read);
}

void Machine::check_origin() {
  if (origin_.kind == Origin::kernel) return;
  const int lreg = origin_.kind - Origin::computed;
  findings.add(Diagnostic::Kind::uninitialized, {.line = origin_.line}, fmt::format("L{}", lreg),
               fmt::format("L{} is read, and reaches {}, but the kernel never set it; {}", lreg, describe(action_.site),
                           left_over_advice(lreg)),
               action_.site);
}

void Machine::check_condition_origin() {
  if (is_constant_lreg(origin_.kind - Origin::computed)) check_origin();
}

void Machine::check_index_mode(int lreg) {
  const Opcode opcode = action_.in.opcode;
  if (lreg / 4 != 1 || !setting(Setting::enable_dest_index).is_all() || writes_indirectly(action_)) return;
  if (unit_of(opcode) == Unit::load || opcode == Opcode::sfpswap || opcode == Opcode::sfptransp) return;
  findings.add(Diagnostic::Kind::erratum, action_.site, "index",
               fmt::format("{} writes L{} while ENABLE_DEST_INDEX is set, so a card may put an index there instead "
                           "(erratum TEN-2932); use L0 to L3, or clear the mode first",
                           describe(action_.site), lreg));
}

void Machine::write(int lreg, Word value, Mask lanes) {
  check_index_mode(lreg);
  if (lreg < writable_registers(arch) || lreg == macro_lreg) write_constant(lreg, value, lanes);
}

void Machine::write_constant(int lreg, Word value, Mask lanes) {
  Word& target = registers.lreg[lreg];
  const uint64_t ready = cycle + latency_;
  const auto is_twin = [&](const InFlight& write) {
    return write.lreg == lreg && write.issued == cycle && write.ready == ready;
  };
  if (std::ranges::none_of(in_flight, is_twin)) in_flight.push_back({lreg, target, cycle, ready, gap_cycles, action_});
  usage.write(lreg, lanes.is_all(), writes_indirectly(action_) ? Origin{} : origin_);
  if (!lanes.is_none()) target = select(lanes, value, flow.within(target, ~lanes));
  if (observed_) note(fmt::format("L{}", lreg), target, lanes, number_made_by(action_.in, arch));
}

Word Machine::macro_config(int index) {
  usage.read(first_macro_config + index);
  return registers.macro_config[index];
}

void Machine::write_macro_config(int index, Word value, Mask lanes) {
  usage.write(first_macro_config + index, lanes.is_all());
  registers.macro_config[index] = select(lanes, value, registers.macro_config[index]);
}

void Machine::disown_macro_config() {
  std::fill(usage.origins.begin() + first_macro_config, usage.origins.end(), Origin{Origin::left_over});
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

Word Machine::argument(int index) {
  return static_cast<size_t>(index) < arguments.size() ? arguments[index] : flow.load(first_argument_slot + index);
}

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
