// Issues a stream of instructions cycle by cycle: stalls, load macros and the rules on what may follow what.
#pragma once

#include <optional>
#include <span>

#include "sim/tensix/registers/counters.hpp"
#include "sim/tensix/sfpu/instructions/machine.hpp"
#include "sim/tensix/sfpu/pipeline/rules.hpp"
#include "sim/tensix/sfpu/pipeline/timeline.hpp"
#include "sim/tensix/thread/replay.hpp"

namespace sfpusim::sfpu {

/// The parts of a Tensix thread that never see data.
struct Frontend {
  tensix::ReplayExpander replay;
  tensix::Counters counters;

  bool operator==(const Frontend&) const = default;
};

/// What one cycle leaves to the next, besides the machine's writes in flight.
struct PipelineState {
  MacroQueue macros;
  std::optional<Issued> previous;  ///< If it constrains what comes next.
  std::optional<Action> swap;      ///< A scheduled SFPSWAP that has its second cycle to come.

  bool operator==(const PipelineState&) const = default;
};

class Pipeline {
 public:
  Pipeline(Machine& machine, tensix::Counters& counters, uint32_t first_row, PipelineState state = {});

  /// `step` is for the timeline, and `gap` the cycles that the RISC-V core spent elsewhere before it.
  void issue(const tensix::Fetched& fetched, const Site& site, uint32_t step, uint32_t gap);
  /// A cycle on which the thread issues nothing here.
  void idle() { run_cycle(std::nullopt, false); }
  /// Runs on until the vector unit is idle.
  Timeline finish();

  [[nodiscard]] const PipelineState& state() const { return state_; }
  [[nodiscard]] uint32_t cycles() const { return static_cast<uint32_t>(m_.cycle - start_); }

 private:
  struct FlagWrite {
    Action action;
    uint64_t cycle;
  };

  Instruction decoded(const tensix::Fetched& fetched, const Site& site);
  std::optional<Issued> prepare(const tensix::Fetched& fetched, const Site& site);
  [[nodiscard]] bool is_template(const Action& action) const;
  void check_grayskull_flags(const Action& action);
  void drain();
  void run(const Action& action);
  void run_cycle(std::optional<Issued> issued, bool for_sfpu);
  void run_beside_macros(const Action* action, MacroQueue::Due running);

  Machine& m_;
  tensix::Counters& counters_;
  uint32_t first_row_;
  uint64_t start_;
  Timeline timeline_;
  PipelineState state_;
  std::optional<FlagWrite> flag_writer_;
};

/// Runs one part of a program, with its row 0 at `dst_tile`, until the vector unit is idle again.
Timeline run_stream(Machine& machine, Frontend& frontend, const Program& program, std::span<const Step> steps,
                    int dst_tile);

}  // namespace sfpusim::sfpu
