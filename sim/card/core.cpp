// Whose turn it is within a core, and what the core can say of itself when nothing moves.
#include "sim/card/core.hpp"

#include <algorithm>

#include "arch/address_map.hpp"

namespace sfpusim::card {
namespace {

using State = Port::State;

/// Instructions that a core may run before the others have their turn.
constexpr uint64_t core_turn = 1 << 17;
/// An Ethernet core's firmware counts heartbeats and so never waits. It runs only briefly, when it is spoken to.
constexpr uint64_t ethernet_turn = 1 << 11;
constexpr uint64_t processor_turn = 1 << 13;
/// About what firmware and the starts of kernels take. From there on, a core's data matters more than its code.
constexpr uint64_t longest_abreast = 1 << 11;
/// A loop over all of L1, at a hundred instructions a byte, is shorter than this.
constexpr uint64_t endless = 1 << 28;

/// Readers first, so that data moves through the core in one pass.
constexpr std::array turn_order{ncrisc, trisc0, trisc1, trisc2, brisc};

/// A processor's wall clock stands still during its turn, so a loop that polls with a time-out, or takes time stamps,
/// is parked like any other. A loop that reads nothing else is a delay, and for it time moves on by this much.
constexpr uint64_t delay_step = 256;

bool only_awaits_time(std::span<const riscv::Watch> watches) {
  const auto is_clock = [](const riscv::Watch& watch) { return watch.address - address::wall_clock_low <= 8; };
  const auto is_own = [&](const riscv::Watch& watch) {
    return is_clock(watch) || watch.address - address::local_ram < 0x1'0000;
  };
  return std::ranges::any_of(watches, is_clock) && std::ranges::all_of(watches, is_own);
}

}  // namespace

Core::Core(Arch chip, const CorePlace& where, Coordinates grid, Noc& noc, tensix::BlockCache& cache)
    : arch(chip),
      place(where),
      noc_(noc),
      memory_(address::instruction_ram_size +
              (is_ethernet() ? address::ethernet_l1_size(arch) : address::l1_size(arch))),
      l1_(memory_.bytes().subspan(address::instruction_ram_size)),
      nius_{Niu(arch, 0, place, grid), Niu(arch, 1, place, grid)},
      overlay_(arch),
      ports_{{{*this, brisc}, {*this, trisc0}, {*this, trisc1}, {*this, trisc2}, {*this, ncrisc}}},
      tensix_(arch, l1_, memory_.bytes().first(instruction_ram().size), *this, cache) {}

std::string Core::name() const {
  return is_ethernet() ? fmt::format("Ethernet core {}", place.logical.y)
                       : fmt::format("core {},{}", place.logical.x, place.logical.y);
}

void Core::count_cycles() {
  meter =
      std::make_unique<Meter>(place.node.index, tensix_,
                              std::array<const riscv::Hart*, processor_count>{
                                  &ports_[0].hart, &ports_[1].hart, &ports_[2].hart, &ports_[3].hart, &ports_[4].hart});
  tensix_.cycle_sink = meter.get();
  for (const Processor processor : {brisc, ncrisc}) ports_[processor].hart.divert_loads(Meter::watched_l1);
}

void Core::attach(tensix::shadow::Shadow* shadow) {
  tensix_.attach(shadow);
  const bool follows = shadow != nullptr && !is_ethernet();
  for (const Processor processor : {brisc, ncrisc})
    ports_[processor].hart.divert_from(follows ? Meter::watched_l1 : ~0U);
}

riscv::Ram Core::instruction_ram() const {
  return {memory_.bytes().data(), address::instruction_ram, arch == Arch::wormhole ? address::instruction_ram_size : 0};
}

template <class Step>
[[gnu::always_inline]] inline bool Core::attempt(Port& port, Step step) {
  try {
    return step();
  } catch (const tensix::ThreadFault& fault) {
    tensix_faulted_ = true;
    faults.push_back({static_cast<Processor>(trisc0 + fault.thread), fault.pc, fault.what()});
  } catch (const Error& error) {
    faults.push_back({port.processor, port.hart.pc, error.what()});
    port.faulted_in_firmware = !port.hart.call().in_kernel;
  }
  if (port.state != State::in_reset) port.state = State::faulted;
  return true;
}

uint64_t Core::executed() const {
  uint64_t sum = 0;
  for (const Port& port : ports_) sum += port.hart.instructions;
  return sum;
}

void Core::begin_turn() {
  if (std::exchange(resting_, false)) launched_by_host_ = last_written_by_host;
  turn_ = {.start = executed(), .is_on = true};
}

[[gnu::always_inline]] inline bool Core::is_asleep(Port& port) {
  if (port.state == State::in_reset || port.state == State::faulted) return true;
  running_ = &port;
  return port.state == State::parked && !port.hart.is_woken(port);
}

[[gnu::always_inline]] inline void Core::step(riscv::Translator* translator) {
  Port& port = ports_[turn_order[turn_.next]];
  const uint32_t thread = port.processor - trisc0;
  const auto go = [&]() __attribute__((always_inline)) {
    const bool advanced = thread < tensix::thread_count && !tensix_faulted_ && tensix_.advance_with_others(thread);
    // An Ethernet core's L1 is of another size than translated code expects.
    return (!is_asleep(port) && run_processor(port, is_ethernet() ? nullptr : translator)) || advanced;
  };
  turn_.moved |= attempt(port, go);
  if (++turn_.next == turn_order.size()) end_pass();
}

void Core::end_pass() {
  turn_.next = 0;
  if (std::exchange(turn_.moved, false) ||
      attempt(ports_[trisc1], [&] { return !tensix_faulted_ && tensix_.advance_regardless(); })) {
    turn_.length = executed() - turn_.start;
    turn_.is_on = turn_.length < (is_ethernet() ? ethernet_turn : core_turn);
    wants_turn_ = !is_ethernet();
    return;
  }
  turn_.is_on = wants_turn_ = false;
  note_rest();
}

void Core::run_abreast(std::span<Core* const> cores, riscv::DecodeCache& cache, riscv::Translator* translator) {
  for (Core* core : cores) core->decoded_ = &cache;
  for (bool any = true; std::exchange(any, false);) {
    for (Core* core : cores) {
      if (core->turn_.is_on && core->turn_.length < longest_abreast) core->step(translator), any = true;
    }
  }
}

void Core::run(riscv::DecodeCache& cache, riscv::Translator* translator) {
  decoded_ = &cache;
  while (turn_.is_on) step(translator);
}

bool Core::run_processor(Port& port, riscv::Translator* translator) {
  port.state = State::ready;
  const uint64_t before = port.hart.instructions;
  port.wall_clock = port.hart.cycles();
  riscv::Hart::Stop stop = port.hart.run(port, *decoded_, is_ethernet() ? ethernet_turn : processor_turn, translator);
  if (stop == riscv::Hart::Stop::parked && only_awaits_time(port.hart.watches())) {
    port.hart.stalls += delay_step;
    stop = riscv::Hart::Stop::budget;
  }
  if (stop != riscv::Hart::Stop::budget) port.busy_since = port.hart.instructions;
  if (port.hart.instructions - port.busy_since > endless && !is_ethernet()) {
    fail(ErrorKind::input,
         "{} million instructions have sent nothing to the NoC or the coprocessor: is this an endless loop?",
         endless / 1'000'000);
  }
  if (port.state != State::in_reset)
    port.state = std::array{State::ready, State::blocked, State::parked}[static_cast<size_t>(stop)];
  return port.hart.instructions != before;
}

void Core::note(Notice notice) {
  const auto same = std::ranges::find_if(warnings, [&](const Notice& other) {
    return other.pc == notice.pc && other.kind == notice.kind && other.related_pc == notice.related_pc;
  });
  same == warnings.end() ? warnings.push_back(std::move(notice)) : void(++same->count);
}

void Core::warn(Diagnostic::Kind kind, uint32_t thread, uint32_t pc, std::string_view message, uint32_t related_pc) {
  note({static_cast<Processor>(trisc0 + thread), pc, std::string(message), kind, related_pc});
}

void Core::note_rest() {
  const auto is_free = [](const Port& port) {
    return port.state == State::in_reset || (port.state == State::parked && !port.hart.call().in_kernel);
  };
  resting_ = std::ranges::all_of(ports_, is_free);
  if (!resting_) return;
  rests_on_.clear();
  for (const riscv::Watch& watch : ports_[brisc].hart.watches()) rests_on_.push_back(watch.address);
}

bool Core::rests_on(uint64_t address, size_t size) const {
  return std::ranges::any_of(rests_on_, [&](uint32_t polled) { return polled - address < size; });
}

// A kernel that was loaded early polls the same word as firmware does, and then none of the core's kernels has begun.
bool Core::is_at_work() const {
  const auto awaits_start = [&](const Port& port) {
    const std::span<const riscv::Watch> watches = port.hart.watches();
    return port.state == State::parked && port.hart.call().in_kernel && !watches.empty() &&
           std::ranges::all_of(watches, [&](const riscv::Watch& watch) { return rests_on(watch.address, watch.size); });
  };
  return !resting_ && !is_ethernet() && std::ranges::none_of(ports_, awaits_start);
}

std::vector<Notice> Core::waits() {
  std::vector<Notice> found;
  for (const Port& port : ports_) {
    const uint32_t thread = port.processor - trisc0;
    if (thread < tensix::thread_count && !tensix_.is_idle(thread)) {
      tensix::Tensix::Wait wait = tensix_.wait_of(thread);
      found.push_back({port.processor, wait.pc, std::move(wait.what)});
    } else if (port.hart.call().in_kernel && port.state != State::in_reset) {
      found.push_back({port.processor, port.hart.pc, port.awaited()});
    }
  }
  return found;
}

void Core::abandon_kernels() {
  tensix_.abandon_kernel();
  tensix_faulted_ = false;
  mailboxes_ = {};
  for (Port& port : ports_) {
    // A fault in firmware itself would only happen again.
    if (std::exchange(port.faulted_in_firmware, false)) port.state = State::in_reset;
    if (port.state == State::in_reset) continue;
    if (port.hart.call().in_kernel) port.hart.abandon_kernel();
    port.state = State::ready;
    port.busy_since = port.hart.instructions;
  }
}

riscv::Ram Core::kernel_of(Processor processor) const {
  const uint32_t entry = ports_[processor].hart.call().entry;
  if (instruction_ram().holds(entry)) return instruction_ram();
  return entry < l1_.size() ? riscv::Ram{&l1_[entry], entry, static_cast<uint32_t>(l1_.size() - entry)} : riscv::Ram{};
}

}  // namespace sfpusim::card
