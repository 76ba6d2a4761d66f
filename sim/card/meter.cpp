#include "sim/card/meter.hpp"

#include <algorithm>
#include <bit>

#include "arch/address_map.hpp"
#include "sim/card/core.hpp"

namespace sfpusim::card {
namespace {

constexpr uint32_t track_of(uint32_t thread) { return processor_count + thread; }

/// A thread is kept behind its processor to within this many cycles.
constexpr uint32_t mark_interval = 32;

/// Bit 0 for SrcA, and bit 1 for SrcB.
uint32_t sources_of(uint32_t word) {
  using enum Opcode;
  switch (opcode_of(word)) {
    case mvmul:
    case dotpv:
    case gapool:
    case gmpool:
    case elwadd:
    case elwsub:
    case elwmul: return 3;
    case mova2d: return 1;
    case movb2d:
    case movb2a:
    case trnspsrcb: return 2;
    default: return 0;
  }
}

}  // namespace

Meter::Meter(uint32_t core, tensix::Tensix& tensix, const std::array<const riscv::Hart*, 5>& harts)
    : core_(core), tensix_(tensix), harts_(harts), costs_(card_costs(tensix.registers.arch)) {
  start();
}

void Meter::start() {
  using enum Stage;
  constexpr std::array usual{writing, unpack, matrix, pack, reading, unpack, matrix, pack};
  for (size_t track = 0; track < tracks_.size(); ++track) tracks_[track] = {.stage = usual[track]};
  for (ProcessorState& processor : processors_) processor = {processor.noted, mark_interval};
  for (ThreadState& thread : threads_) thread.marks.clear(), thread.first_mark = 0;
  for (Banks& banks : src_) banks.filled = banks.freed = {};
  counters_.clear();
  arrivals_.clear();
  semaphores_ = {};
  unraised_count_ = 0;
}

void Meter::take(CoreSteps& steps) {
  bool has_run = false;
  for (uint32_t processor = 0; processor < processor_count; ++processor) {
    catch_up(processor);
    has_run |= tracks_[processor].issuing != 0 || !steps_.tracks[processor].empty();
  }
  for (uint32_t track = 0; track < tracks_.size(); ++track) add(track, TrackStep::Kind::nothing, 0);
  steps.clear();
  // Firmware also gives the threads a little to do.
  has_run ? std::swap(steps, steps_) : steps_.clear();
  start();
}

[[gnu::always_inline]] inline void Meter::add(uint32_t track, TrackStep::Kind kind, uint32_t what, uint32_t core) {
  Track& t = tracks_[track];
  const uint32_t cycles = std::max(std::exchange(t.issuing, 0), std::exchange(t.in_unit, 0));
  if (cycles == 0 && kind == TrackStep::Kind::nothing) return;
  const TrackStep step{cycles, what, static_cast<uint16_t>(core), kind, t.stage};
  steps_.tracks[track].push_back(step);
  // Thousands of tracks grow at once, which is more than a host can follow by itself.
  __builtin_prefetch(&steps_.tracks[track].back() + 16, 1);
}

inline uint32_t Meter::raise(uint32_t track) {
  add(track, TrackStep::Kind::raise, ++steps_.signals);
  return steps_.signals;
}

inline void Meter::await(uint32_t track, uint32_t signal) {
  if (signal != 0) add(track, TrackStep::Kind::await, signal, core_);
}

inline void Meter::enter(uint32_t track, Stage stage) {
  if (tracks_[track].stage == stage) return;
  add(track, TrackStep::Kind::nothing, 0);
  tracks_[track].stage = stage;
}

// The processors.

/// How often a loop polled in vain depends on whose turn it was, so that is not counted.
inline void Meter::catch_up(uint32_t processor) {
  ProcessorState& state = processors_[processor];
  const uint64_t now = harts_[processor]->kernel_cycles();
  const uint64_t cycles = now - std::exchange(state.noted, now);
  if (std::exchange(state.polls, false)) return;
  tracks_[processor].issuing += cycles;
  state.since_mark += cycles;
}

void Meter::loaded(uint32_t processor, const riscv::Poll& poll, uint32_t word) {
  ProcessorState& state = processors_[processor];
  const bool as_before = state.polls && state.polls_at == poll.pc && state.polled == word;
  catch_up(processor);
  state.polls_at = poll.pc;
  state.polled = word;
  const uint32_t at = poll.address;
  // Of the NoC's registers only the counters ever keep a kernel waiting.
  const uint32_t counter = (at % 0x1'0000 - Niu::counters_offset) / 4;
  const bool of_noc = at - address::noc < 0x2'0000;
  state.polls = as_before || ((!of_noc || counter < 64) && poll.goes_on_with(word));
  if (state.polls) return;

  const size_t steps = steps_.tracks[processor].size();
  if (at < watched_l1) {
    if (const auto found = arrivals_.extract(at)) {
      for (const auto& [sender, signal] : found.mapped()) add(processor, TrackStep::Kind::await, signal, sender);
    }
  } else if (of_noc) {
    if (counter < 64) add(processor, TrackStep::Kind::barrier, 64 * (at >> 16 & 1) + counter);
  } else if (at - address::overlay < Overlay::size) {
    await_count(processor, poll);
  } else if (const uint32_t index = (at - address::semaphores) / 4; index < semaphores_.size()) {
    if (word != 0 && poll.goes_on_with(0)) await_change(processor, semaphores_[index].posts, word);
  } else if (at == address::thread_done && processor >= trisc0 && processor <= trisc2) {
    await(processor, raise(track_of(processor - trisc0)));
  }
  if (steps_.tracks[processor].size() != steps) state.since_mark = mark_interval;
  // A hart expects every loop to go round again, but a core soon learns that a command buffer is free at once.
  const int learnt = of_noc && counter >= 64 ? chip_costs(tensix_.registers.arch).mispredict.value : 0;
  tracks_[processor].issuing += costs_.far_load - learnt;
}

/// The other side may have run far ahead. What this one needed is the first count that would have ended its loop.
void Meter::await_count(uint32_t processor, const riscv::Poll& poll) {
  const auto found = counters_.find(poll.address);
  if (found == counters_.end()) return;
  const std::vector<Count>& history = found->second.history;
  size_t& needed = found->second.needed[processor];
  const size_t before = needed;
  while (needed + 1 < history.size() && poll.goes_on_with(history[needed].word)) ++needed;
  if (needed != before) await(processor, history[needed].signal);
}

void Meter::counted(uint32_t address, uint32_t word) {
  unraised_count_ = ++steps_.signals;
  counters_[address].history.push_back({word, unraised_count_});
}

inline void Meter::raise_count(uint32_t track) {
  if (unraised_count_ != 0) add(track, TrackStep::Kind::raise, std::exchange(unraised_count_, 0));
}

void Meter::stored(uint32_t processor, uint32_t address, uint32_t word) {
  catch_up(processor);
  raise_count(processor);
  if (const uint32_t index = (address - address::semaphores) / 4; index < semaphores_.size())
    change_semaphore(processor, bit_set(word, 0) ? semaphores_[index].gets : semaphores_[index].posts);
}

void Meter::sent(uint32_t processor, NocRequest& request) {
  catch_up(processor);
  const bool reads = request.kind == NocRequest::Kind::read;
  const bool signals = !reads && request.size <= 16 && request.remote < watched_l1;
  // Operands are what is multicast, and a semaphore is part of whatever it guards.
  if (!signals) tracks_[processor].stage = reads || request.multicast ? Stage::reading : Stage::writing;
  add(processor, TrackStep::Kind::send, steps_.transfers.size());
  if (signals) request.arrival = ++steps_.signals;
  steps_.transfers.push_back(request);
}

void Meter::received(uint32_t address, uint32_t sender, uint32_t arrival) {
  arrivals_[address & ~3U].push_back({sender, arrival});
}

void Meter::will_push(uint32_t processor, uint32_t thread) {
  const uint64_t word = threads_[thread].pushed++;
  if (!harts_[processor]->call().in_kernel) return;
  catch_up(processor);
  if (processors_[processor].since_mark >= mark_interval) mark(processor, thread, word);
}

[[gnu::noinline]] void Meter::mark(uint32_t processor, uint32_t thread, uint64_t word) {
  processors_[processor].since_mark = 0;
  if (processor != brisc) tracks_[processor].stage = tracks_[track_of(thread)].stage;
  threads_[thread].marks.push_back({word, raise(processor)});
}

// The threads.

inline void Meter::await_pushes(uint32_t thread, bool only_first) {
  std::vector<Mark>& marks = threads_[thread].marks;
  size_t& first = threads_[thread].first_mark;
  const uint64_t taken = threads_[thread].pushed - tensix_.frontend(thread).queued();
  uint32_t signal = 0;
  while (first < marks.size() && marks[first].word < taken && (signal == 0 || !only_first))
    signal = marks[first++].signal;
  if (first == marks.size()) marks.clear(), first = 0;
  await(track_of(thread), signal);
}

/// The words of a block ran while the later ones were being pushed.
void Meter::ran_block(uint32_t thread, tensix::Cycles cycles) {
  await_pushes(thread, true);
  enter(track_of(thread), Stage::sfpu);
  tracks_[track_of(thread)].issuing += cycles;
}

void Meter::ran(uint32_t thread, uint32_t word, TensixUnit unit, tensix::Ran ran) {
  const tensix::Cycles cycles = ran.cycles;
  const uint32_t track = track_of(thread);
  Track& t = tracks_[track];
  if (!threads_[thread].marks.empty()) await_pushes(thread, false);
  switch (unit) {
    case TensixUnit::unpacker: {
      Banks& banks = src_[bit_field(word, 23, 23)];
      await(track, std::exchange(banks.freed[banks.for_unpacker], 0));
      ++t.issuing;
      t.in_unit += cycles;
      return hand_over_banks(track);
    }
    case TensixUnit::packer:
      t.issuing += ran.words;
      t.in_unit += cycles;
      return;
    case TensixUnit::matrix:
      await_banks(track, word);
      t.issuing += cycles;
      if (bit_field(word, 23, 22) != 0 || opcode_of(word) == Opcode::cleardvalid) hand_over_banks(track);
      return;
    case TensixUnit::sync: t.issuing += cycles; return synchronise(track, word);
    default: t.issuing += cycles; return raise_count(track);
  }
}

inline void Meter::await_banks(uint32_t track, uint32_t word) {
  const uint32_t sources = sources_of(word);
  if (sources != 0) enter(track, Stage::matrix);
  for (int which = 0; which < 2; ++which) {
    if (bit_set(sources, which)) await(track, std::exchange(src_[which].filled[src_[which].for_matrix_unit], 0));
  }
}

void Meter::hand_over_banks(uint32_t track) {
  uint32_t signal = 0;
  for (int which = 0; which < 2; ++which) {
    const tensix::Src& src = tensix_.registers.src[which];
    Banks& banks = src_[which];
    banks.for_unpacker = src.unpacker_bank;
    banks.for_matrix_unit = src.matrix_bank;
    const uint32_t now = (src.banks[0].data_valid ? 1 : 0) | (src.banks[1].data_valid ? 2 : 0);
    for (uint32_t changed = std::exchange(banks.valid, now) ^ now; changed != 0; changed &= changed - 1) {
      const int bank = std::countr_zero(changed);
      const bool valid = bit_set(now, bank);
      if (signal == 0) signal = raise(track);
      banks.filled[bank] = valid ? signal : 0;
      banks.freed[bank] = valid ? 0 : signal;
    }
  }
}

void Meter::change_semaphore(uint32_t track, std::vector<uint32_t>& changes) {
  if (changes.empty()) changes.push_back(++steps_.signals);
  add(track, TrackStep::Kind::raise, changes.back());
  changes.push_back(++steps_.signals);
}

/// A wait that is met with `spare` to spare was first met that many changes ago.
void Meter::await_change(uint32_t track, std::vector<uint32_t>& changes, uint32_t spare) {
  if (changes.empty()) changes.push_back(++steps_.signals);
  if (spare < changes.size()) await(track, changes[changes.size() - 1 - spare]);
}

void Meter::synchronise(uint32_t track, uint32_t word) {
  const Opcode opcode = opcode_of(word);
  for (uint32_t chosen = bit_field(word, 9, 2); chosen != 0; chosen &= chosen - 1) {
    const int index = std::countr_zero(chosen);
    Changes& changes = semaphores_[index];
    if (opcode == Opcode::sempost) change_semaphore(track, changes.posts);
    if (opcode == Opcode::semget) change_semaphore(track, changes.gets);
    if (opcode != Opcode::semwait) continue;
    const uint32_t value = tensix_.registers.semaphores[index].value;
    const uint32_t most = tensix_.registers.semaphores[index].max;
    if (bit_set(word, 0)) await_change(track, changes.posts, value);
    if (bit_set(word, 1)) await_change(track, changes.gets, most - std::min(value, most));
  }
}

}  // namespace sfpusim::card
