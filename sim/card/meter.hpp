// Notes the steps of one core's kernels as they run. It only watches, and so changes nothing that they compute.
#pragma once

#include <unordered_map>
#include <vector>

#include "arch/card_costs.hpp"
#include "sim/card/steps.hpp"
#include "sim/riscv/hart.hpp"
#include "sim/riscv/poll.hpp"
#include "sim/tensix/tensix.hpp"

namespace sfpusim::card {

class Meter final : public tensix::CycleSink {
 public:
  /// tt-metal keeps a program's semaphores in this much of the start of L1.
  static constexpr uint32_t watched_l1 = 64 << 10;

  Meter(uint32_t core, tensix::Tensix& tensix, const std::array<const riscv::Hart*, 5>& harts);

  // What a processor does in a kernel.
  void loaded(uint32_t processor, const riscv::Poll& poll, uint32_t word);
  void stored(uint32_t processor, uint32_t address, uint32_t word);
  void will_push(uint32_t processor, uint32_t thread);
  void pushed(uint32_t thread, size_t count) { threads_[thread].pushed += count - 1; }
  /// Gives it a signal for its arrival, if a kernel could be polling the place that it writes.
  void sent(uint32_t processor, NocRequest& request);

  /// A kernel, or its thread, has set a counter of a circular buffer's tiles.
  void counted(uint32_t address, uint32_t word);
  void received(uint32_t address, uint32_t sender, uint32_t arrival);

  void ran(uint32_t thread, uint32_t word, TensixUnit unit, tensix::Ran ran) override;
  void ran_block(uint32_t thread, tensix::Cycles cycles) override;

  /// At the end of a launch. It keeps the memory of what `steps` held, since fresh memory is slow to touch.
  void take(CoreSteps& steps);

 private:
  /// A thread issues while its unit works, so the work between two events takes the longer of the two.
  struct Track {
    uint32_t issuing = 0;
    uint32_t in_unit = 0;
    Stage stage = Stage::reading;
  };

  struct ProcessorState {
    uint64_t noted = 0;       ///< Of the hart's cycles in kernels.
    uint32_t since_mark = 0;  ///< Cycles since it last told its thread how far it had got.
    bool polls = false;
    uint32_t polls_at = 0;  ///< The pc and the word of its last load.
    uint32_t polled = 0;
  };

  /// The signal that a processor raised as it pushed its thread's word of this number.
  struct Mark {
    uint64_t word;
    uint32_t signal;
  };

  struct ThreadState {
    uint64_t pushed = 0;
    std::vector<Mark> marks;
    size_t first_mark = 0;  ///< Those before it have been waited for.
  };

  struct Count {
    uint32_t word;
    uint32_t signal;
  };

  struct TileCounter {
    std::vector<Count> history{{0, 0}};
    std::array<size_t, 5> needed{};  ///< The latest entry that each processor has waited for.
  };

  /// The signals of a semaphore's changes each way. The last of each is for the change that is yet to come.
  struct Changes {
    std::vector<uint32_t> posts;
    std::vector<uint32_t> gets;
  };

  struct Banks {
    std::array<uint32_t, 2> filled{};  ///< Signals that nobody has waited for yet.
    std::array<uint32_t, 2> freed{};
    uint32_t valid = 0;  ///< A bit for each.
    uint32_t for_unpacker = 0;
    uint32_t for_matrix_unit = 0;
  };

  struct Arrival {
    uint32_t sender;
    uint32_t signal;
  };

  void start();
  void add(uint32_t track, TrackStep::Kind kind, uint32_t what, uint32_t core = 0);
  uint32_t raise(uint32_t track);
  void await(uint32_t track, uint32_t signal);
  void enter(uint32_t track, Stage stage);
  void catch_up(uint32_t processor);
  void raise_count(uint32_t track);
  void await_count(uint32_t processor, const riscv::Poll& poll);
  void mark(uint32_t processor, uint32_t thread, uint64_t word);
  void await_pushes(uint32_t thread, bool only_first);
  void change_semaphore(uint32_t track, std::vector<uint32_t>& changes);
  void await_change(uint32_t track, std::vector<uint32_t>& changes, uint32_t spare);
  void synchronise(uint32_t track, uint32_t word);
  void await_banks(uint32_t track, uint32_t word);
  void hand_over_banks(uint32_t track);

  uint32_t core_;
  tensix::Tensix& tensix_;
  std::array<const riscv::Hart*, 5> harts_;
  const CardCosts& costs_;
  CoreSteps steps_;
  std::array<Track, track_names.size()> tracks_;
  std::array<ProcessorState, 5> processors_;
  std::array<ThreadState, tensix::thread_count> threads_;
  std::unordered_map<uint32_t, TileCounter> counters_;
  uint32_t unraised_count_ = 0;
  std::unordered_map<uint32_t, std::vector<Arrival>> arrivals_;
  std::array<Changes, 8> semaphores_;
  std::array<Banks, 2> src_;
};

}  // namespace sfpusim::card
