// One coprocessor: three threads, which hand their instructions to the units that they share.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "base/error.hpp"
#include "sim/tensix/fpu/matrix_unit.hpp"
#include "sim/tensix/pack/packers.hpp"
#include "sim/tensix/sfpu/vector_unit.hpp"
#include "sim/tensix/thread/configuration.hpp"
#include "sim/tensix/thread/frontend.hpp"
#include "sim/tensix/thread/sync.hpp"
#include "sim/tensix/thread/vector_words.hpp"
#include "sim/tensix/unpack/unpackers.hpp"

namespace sfpusim::tensix {

namespace shadow {
class Shadow;
}

/// An instruction that no card could get past.
struct ThreadFault : Error {
  ThreadFault(const Error& error, uint32_t in_thread, uint32_t at) : Error(error), thread(in_thread), pc(at) {}

  uint32_t thread;
  uint32_t pc;
};

/// Is told of each instruction that has run, and for how long it held its unit. Of words that a unit took together, it
/// is told the last.
class CycleSink {
 public:
  virtual ~CycleSink() = default;

  virtual void ran(uint32_t thread, uint32_t word, TensixUnit unit, Ran ran) = 0;
  /// The vector unit's words, with those among them that only step the counters.
  virtual void ran_block(uint32_t thread, Cycles cycles) = 0;
};

/// An instruction runs as soon as it is pushed, unless its thread is waiting. Only the vector unit's are held back, to
/// run as one block when anything else comes from their thread. Any call that runs instructions may throw ThreadFault.
class Tensix {
 public:
  Tensix(Arch arch, std::span<uint8_t> l1, std::span<uint8_t> instruction_ram, Surroundings& surroundings,
         BlockCache& cache);
  Tensix(const Tensix&) = delete;
  Tensix& operator=(const Tensix&) = delete;

  Registers registers;
  Packers packers;
  CycleSink* cycle_sink = nullptr;

  /// Returns how many the thread's queue had room for.
  size_t push(uint32_t thread, std::span<const Pushed> words) {
    return words.size() == 1 ? push_one(threads_[thread], words[0]) : push_any(threads_[thread], words);
  }

  /// The thread's context, if a setting that was pushed now would run at once with nobody told. Otherwise null.
  [[nodiscard]] const Context* open_to_settings(uint32_t thread) {
    Thread& t = threads_[thread];
    return cycle_sink == nullptr && is_clear(t, TensixUnit::configuration) ? &t.context : nullptr;
  }

  /// Lets a waiting thread go on, and says whether it did.
  bool advance(uint32_t thread) { return !is_idle(thread) && drain(threads_[thread]); }

  /// The same, and then also for the thread that it takes turns with.
  bool advance_with_others(uint32_t thread) {
    if (!advance(thread)) return false;
    // The unpackers and the matrix unit hand each face to and fro.
    while (thread < 2 && advance(thread ^ 1) && advance(thread)) {
    }
    return true;
  }

  /// The same for all, when nothing else on the core can move: an early release of a Src bank is no longer held back.
  bool advance_regardless();

  /// Before a RISC-V core looks at, or changes, what the thread's instructions use.
  void settle(uint32_t thread) {
    if (!is_settled(thread)) finish_vector_work();
  }
  [[nodiscard]] bool is_settled(uint32_t thread) const { return is_settled(threads_[thread]); }

  [[nodiscard]] bool is_idle(uint32_t thread) const { return threads_[thread].frontend.empty(); }
  Frontend& frontend(uint32_t thread) { return threads_[thread].frontend; }

  void write_config(uint32_t bank, uint32_t index, uint32_t value) {
    tensix::write_config(registers, bank, index, value);
    if (registers.seed_written) take_seed();
  }
  void move(const Move& move) { run_mover(move, instruction_ram_, threads_[0].context); }

  /// It is shown every instruction from now on, until it is replaced by null.
  void attach(shadow::Shadow* shadow);

  /// The first call also notes the state that firmware set up.
  void begin_kernel();
  /// Drops all that is queued or half done, and goes back to that state.
  void abandon_kernel();

  struct Wait {
    uint32_t pc;
    std::string what;  ///< "SrcA or SrcB to be filled, at MVMUL".
  };
  /// For a thread that is not idle.
  Wait wait_of(uint32_t thread);

 private:
  struct Thread {
    Context context;
    Frontend frontend;
    WaitGate gate;
  };

  struct AfterBoot {
    std::array<Semaphore, 8> semaphores;
    VectorUnit vector_unit;
  };

  [[nodiscard]] bool is_settled(const Thread& thread) const {
    return vector_user_ != &thread || (block_.empty() && in_flight_for_ == 0);
  }
  /// Whether a word for this unit has nothing to do with the vector unit or a shadow.
  [[nodiscard]] bool is_plain(const Thread& thread, TensixUnit unit) const {
    return unit != TensixUnit::vector && shadow_ == nullptr && is_settled(thread);
  }
  /// The same, and nothing comes before it or records it.
  [[nodiscard]] bool is_clear(Thread& thread, TensixUnit unit) const {
    return thread.frontend.empty() && thread.gate.is_open() && is_plain(thread, unit) &&
           !thread.frontend.replay().is_recording();
  }
  [[nodiscard]] bool extends_block(const Thread& thread) const;
  size_t push_one(Thread& t, const Pushed& word);
  size_t push_any(Thread& t, std::span<const Pushed> words);
  bool drain(Thread& thread);
  /// Returns how many went to their units. It stops at one that must wait, and at a MOP or a REPLAY.
  size_t issue_all(Thread& thread, std::span<const Pushed> words);
  /// These take the first word, and any after it that can go with it. They return how many, or 0 to wait.
  size_t issue(Thread& thread, std::span<const Pushed> words, TensixUnit unit);
  size_t collect(Thread& thread, std::span<const Pushed> words);
  /// For a word that is not plain.
  size_t issue_with_care(Thread& thread, std::span<const Pushed> words, TensixUnit unit);
  void run_block();
  void finish_vector_work();
  Ran execute(Thread& thread, std::span<const Pushed> words, TensixUnit unit);
  [[nodiscard]] bool releases_too_early(uint32_t word);
  void take_seed();
  void idle_vector_unit(uint32_t cycles, const Context& context);

  const std::array<TensixUnit, 256>& units_;
  std::span<uint8_t> instruction_ram_;
  std::array<Thread, thread_count> threads_;
  Unpackers unpackers_;
  MatrixUnit matrix_unit_;
  VectorUnit vector_unit_;
  VectorWords block_;
  Thread* vector_user_ = nullptr;  ///< The thread whose words `block_` holds, or last held.
  uint32_t in_flight_for_ = 0;     ///< Cycles for which the last block may still be at work.
  bool holds_releases_ = true;
  shadow::Shadow* shadow_ = nullptr;
  std::optional<AfterBoot> after_boot_;
};

}  // namespace sfpusim::tensix
