#include "sim/tensix/tensix.hpp"

#include <algorithm>

#include "sim/tensix/shadow/shadow.hpp"
#include "sim/tensix/thread/address_counters.hpp"
#include "sim/tensix/thread/scalar.hpp"

namespace sfpusim::tensix {
namespace {

/// A load macro's longest delay, and then the longest latency.
constexpr uint32_t longest_flight = 12;

[[noreturn, gnu::noinline]] void fail_unknown(uint32_t word) {
  fail(ErrorKind::input, "the Tensix instruction {:#010x} has the unknown opcode {:#04x}", word, word >> 24);
}

}  // namespace

Tensix::Tensix(Arch arch, std::span<uint8_t> l1, std::span<uint8_t> instruction_ram, Surroundings& surroundings,
               BlockCache& cache)
    : units_(tensix_units(arch)),
      instruction_ram_(instruction_ram),
      threads_{{{{registers, registers.threads[0], 0, l1, surroundings}, Frontend(arch)},
                {{registers, registers.threads[1], 1, l1, surroundings}, Frontend(arch)},
                {{registers, registers.threads[2], 2, l1, surroundings}, Frontend(arch)}}},
      vector_unit_(cache),
      block_(arch) {
  registers.arch = arch;
  registers.dst.valid.fill(true);
}

inline bool Tensix::extends_block(const Thread& thread) const {
  return vector_user_ == &thread && !block_.empty() && !block_.full() && thread.gate.is_open();
}

// Setting up and synchronising come a word at a time, with nothing in the way.
size_t Tensix::push_one(Thread& t, const Pushed& word) {
  const TensixUnit unit = units_[word.word >> 24];
  if (unit == TensixUnit::expander || !is_clear(t, unit)) return push_any(t, {&word, 1});
  return issue(t, {&word, 1}, unit) != 0 ? 1 : t.frontend.enqueue({&word, 1});
}

[[gnu::noinline]] size_t Tensix::push_any(Thread& t, std::span<const Pushed> words) {
  size_t done = 0;
  while (done < words.size() && t.frontend.empty()) {
    if (extends_block(t)) done += block_.add_through(t.frontend.replay(), words.subspan(done));
    if (done == words.size()) return done;
    if (t.frontend.replay().is_recording() || units_[words[done].word >> 24] == TensixUnit::expander) {
      t.frontend.expand(words[done++]);
      drain(t);
    } else {
      done += issue_all(t, words.subspan(done));
      if (done == words.size()) return done;
      if (units_[words[done].word >> 24] != TensixUnit::expander) break;
    }
  }
  return done + t.frontend.enqueue(words.subspan(done));
}

bool Tensix::advance_regardless() {
  holds_releases_ = false;
  const bool moved = advance(0) || advance(1) || advance(2);
  holds_releases_ = true;
  return moved;
}

/// SETRWC and CLEARDVALID do not wait for a bank before they release it. Wormhole's copy kernels count on the unpacker
/// to have handed over a dummy SrcB a few cycles earlier, as it always has on a card. Here threads are not in step, so
/// such a release waits for as long as anything else can move. The first that is let through ends that licence.
inline bool Tensix::releases_too_early(uint32_t word) {
  if (opcode_of(word) != Opcode::setrwc && opcode_of(word) != Opcode::cleardvalid) return false;
  const auto is_early = [&](int which) {
    return bit_set(word, 22 + which) && !registers.src[which].for_matrix_unit().data_valid;
  };
  return (is_early(src_a) || is_early(src_b)) && std::exchange(holds_releases_, true);
}

bool Tensix::drain(Thread& thread) {
  bool moved = false;
  for (std::span<const Pushed> words; !(words = thread.frontend.ready()).empty(); moved = true) {
    const size_t done = issue_all(thread, words);
    thread.frontend.pop(done);
    if (done == words.size()) {
      Frontend& frontend = thread.frontend;
      if (extends_block(thread)) frontend.dequeue(block_.add_through(frontend.replay(), frontend.unexpanded()));
      continue;
    }
    if (const uint32_t word = words[done].word; units_[word >> 24] == TensixUnit::expander) {
      const Error error(ErrorKind::input, fmt::format("{} comes out of a MOP or a REPLAY, which cannot run it",
                                                      mnemonic(opcode_of(word))));
      throw ThreadFault(error, thread.context.thread_number, words[done].pc);
    }
    return moved || done > 0;
  }
  return moved;
}

size_t Tensix::issue_all(Thread& thread, std::span<const Pushed> words) {
  const Pushed* next = words.data();
  for (const Pushed* const end = next + words.size(); next != end;) {
    const TensixUnit unit = units_[next->word >> 24];
    if (unit == TensixUnit::expander) break;
    if (!thread.gate.is_open() && thread.gate.holds(next->word, unit, thread.context)) break;
    const std::span rest(next, end);
    const size_t taken = is_plain(thread, unit) ? issue(thread, rest, unit) : issue_with_care(thread, rest, unit);
    if (taken == 0) break;
    next += taken;
  }
  return next - words.data();
}

inline size_t Tensix::collect(Thread& thread, std::span<const Pushed> words) {
  if (opcode_of(words[0].word) == Opcode::stallwait) thread.gate.latch(words[0].word, thread.context);
  if (vector_user_ != &thread || block_.full()) run_block();
  vector_user_ = &thread;
  block_.add(words[0]);
  return 1 + (thread.gate.is_open() ? block_.add_while_joining(words.subspan(1)) : 0);
}

[[gnu::noinline]] void Tensix::run_block() {
  if (block_.empty()) return;
  Context& context = vector_user_->context;
  context.pc = block_.words()[0].pc;
  try {
    if (shadow_ != nullptr) shadow_->before(vector_unit_, block_.words(), 0, context);
    const Cycles cycles = vector_unit_.run(block_.words(), context);
    if (shadow_ != nullptr) shadow_->after(context);
    if (cycle_sink != nullptr) cycle_sink->ran_block(context.thread_number, cycles);
  } catch (const ErrorAt& error) {
    block_.clear();
    throw ThreadFault(error, context.thread_number, error.pc);
  }
  block_.clear();
  in_flight_for_ = longest_flight;
}

[[gnu::noinline]] size_t Tensix::issue_with_care(Thread& thread, std::span<const Pushed> words, TensixUnit unit) {
  const uint32_t word = words[0].word;
  const bool uses_vector_unit = vector_user_ == &thread;
  const bool has_block = uses_vector_unit && !block_.empty();
  if (unit == TensixUnit::vector || (has_block && (block_.joins(word) || opcode_of(word) == Opcode::stallwait)))
    return collect(thread, words);
  if (has_block) run_block();
  const auto guarded = [&](auto work) {
    try {
      work();
    } catch (const Error& error) {
      throw ThreadFault(error, thread.context.thread_number, words[0].pc);
    }
  };
  thread.context.pc = words[0].pc;
  guarded([&] {
    if (uses_vector_unit && in_flight_for_ > 0) {
      // A STALLWAIT or a semaphore is how a kernel waits for its results.
      const uint32_t cycles = unit == TensixUnit::sync ? in_flight_for_ : 1;
      idle_vector_unit(cycles, thread.context);
      in_flight_for_ -= cycles;
    }
    if (shadow_ != nullptr) shadow_->before(word, thread.context);
  });
  const size_t taken = issue(thread, words.first(1), unit);
  if (shadow_ != nullptr && taken != 0) guarded([&] { shadow_->after(thread.context); });
  return taken;
}

[[gnu::always_inline]] inline size_t Tensix::issue(Thread& thread, std::span<const Pushed> words, TensixUnit unit) {
  Context& context = thread.context;
  context.pc = words[0].pc;
  try {
    const Ran ran = execute(thread, words, unit);
    if (cycle_sink != nullptr && ran.words != 0)
      cycle_sink->ran(context.thread_number, words[ran.words - 1].word, unit, ran);
    return ran.words;
  } catch (const Error& error) {
    throw ThreadFault(error, context.thread_number, context.pc);
  }
}

[[gnu::always_inline]] inline Ran Tensix::execute(Thread& thread, std::span<const Pushed> words, TensixUnit unit) {
  Context& context = thread.context;
  const uint32_t word = words[0].word;
  const auto one = [](Cycles cycles) { return Ran{cycles == blocked ? 0U : 1U, cycles}; };
  switch (unit) {
    case TensixUnit::none: return {1, 1};
    case TensixUnit::sync: return one(synchronise(word, thread.gate, context));
    case TensixUnit::unpacker: return one(unpackers_.execute(word, context));
    case TensixUnit::packer: return packers.pack(words, context);
    case TensixUnit::matrix:
      if (releases_too_early(word)) return one(blocked);
      return opcode_of(word) == Opcode::clrexphist ? one(packers.execute(word, context))
                                                   : matrix_unit_.execute(words, context);
    case TensixUnit::scalar:
      return one(opcode_of(word) == Opcode::setdmareg && bit_set(word, 7) ? packers.execute(word, context)
                                                                          : run_scalar(word, context));
    case TensixUnit::miscellaneous: return {1, change_address_counters(word, context)};
    case TensixUnit::mover: return {1, run_mover(configured_move(context), instruction_ram_, context)};
    case TensixUnit::configuration: {
      const Cycles cycles = configure(word, context);
      if (registers.seed_written) take_seed();
      return {1, cycles};
    }
    default: fail_unknown(word);
  }
}

void Tensix::finish_vector_work() {
  run_block();
  if (in_flight_for_ > 0) idle_vector_unit(std::exchange(in_flight_for_, 0), vector_user_->context);
}

void Tensix::idle_vector_unit(uint32_t cycles, const Context& context) {
  if (shadow_ != nullptr) shadow_->before(vector_unit_, {}, cycles, context);
  vector_unit_.idle(cycles, context);
  if (shadow_ != nullptr) shadow_->after(context);
}

void Tensix::attach(shadow::Shadow* shadow) {
  shadow_ = shadow;
  packers.watch(shadow);
}

void Tensix::take_seed() {
  registers.seed_written = false;
  run_block();
  vector_unit_.seed(threads_[0].context.read(config::prng_seed));
}

void Tensix::begin_kernel() {
  run_block();
  if (!after_boot_) after_boot_ = {registers.semaphores, vector_unit_};
  vector_unit_.begin_kernel();
}

void Tensix::abandon_kernel() {
  block_.clear();
  in_flight_for_ = 0;
  for (Thread& thread : threads_) {
    thread.frontend = Frontend(registers.arch);
    thread.gate = {};
    thread.context.thread = {};
  }
  for (Src& src : registers.src) {
    src.unpacker_bank = src.matrix_bank = 0;
    for (SrcBank& bank : src.banks) bank.data_valid = false;
  }
  registers.mutexes = {};
  registers.dst.valid.fill(true);
  unpackers_ = {};
  packers = {};
  if (!after_boot_) return;
  registers.semaphores = after_boot_->semaphores;
  vector_unit_ = after_boot_->vector_unit;
}

Tensix::Wait Tensix::wait_of(uint32_t thread) {
  Thread& t = threads_[thread];
  const std::span<const Pushed> words = t.frontend.ready();
  if (words.empty()) return {t.context.pc, "nothing"};
  const uint32_t word = words[0].word;
  const TensixUnit unit = units_[word >> 24];
  std::string what = "a value in L1";
  if (!t.gate.is_open() && t.gate.holds(word, unit, t.context)) {
    what = t.gate.awaited(t.context);
  } else if (unit == TensixUnit::matrix) {
    what = "an unpacker to fill SrcA or SrcB";
  } else if (unit == TensixUnit::unpacker) {
    what = "the matrix unit to release SrcA or SrcB";
  } else if (unit == TensixUnit::sync) {
    what = fmt::format("mutex {}", word & 0xffff);
  }
  return {words[0].pc, fmt::format("{}, before {}", what, mnemonic(opcode_of(word)))};
}

}  // namespace sfpusim::tensix
