#include "sim/launch/cycle_model.hpp"

#include <algorithm>

#include "arch/conversion.hpp"
#include "arch/costs.hpp"
#include "arch/isa.hpp"

namespace sfpusim {
namespace {

bool is_copy(const LaunchStep& step) {
  return step.kind == LaunchStep::Kind::copy || step.kind == LaunchStep::Kind::copy_via_src;
}

int unpacked_bytes(const Launch& launch, const LaunchStep& step) {
  const auto bytes = [&](FpuOperand source) {
    return source.kind == FpuOperand::Kind::input ? tile_bytes(launch.inputs.at(source.index)) : 0;
  };
  return bytes(step.a) + (is_copy(step) ? 0 : bytes(step.b));
}

/// Between the RISC-V core and the replay expander.
class InstructionQueue {
 public:
  explicit InstructionQueue(const ChipCosts& costs) : depth_(costs.queue_depth), width_(costs.push_width) {}

  /// Takes the next word, which is pushed `gap` cycles after the last. Returns how long after `wanted` it arrives.
  uint32_t take(uint32_t wanted, uint32_t gap) {
    const uint32_t room = taken_.size() < depth_ ? 0 : taken_[taken_.size() - depth_];
    const bool joins = gap == 0 && together_ < width_;
    const uint32_t next = taken_.empty() ? gap : last_push_ + gap + (joins ? 0 : 1);
    const uint32_t pushed = std::max(next, room);
    together_ = pushed == last_push_ ? together_ + 1 : 1;
    last_push_ = pushed;
    taken_.push_back(std::max(pushed, wanted));
    return taken_.back() - wanted;
  }

 private:
  size_t depth_;
  int width_;
  std::vector<uint32_t> taken_;  ///< When each word left.
  uint32_t last_push_ = 0;
  int together_ = 0;  ///< Words pushed on that cycle.
};

}  // namespace

FedTimeline feed(const Timeline& timeline, Arch arch) {
  InstructionQueue queue(chip_costs(arch));
  FedTimeline fed{.cycles = timeline.cycles};
  uint32_t delay = 0;
  const Issue* previous = nullptr;
  for (const Issue& issue : timeline.issues) {
    // All that a REPLAY issues comes of one push.
    const bool pushed = previous == nullptr || issue.step != previous->step;
    fed.starved.push_back(pushed ? queue.take(issue.cycle + delay, issue.gap) : 0);
    delay += fed.starved.back();
    previous = &issue;
  }
  fed.cycles += delay;
  return fed;
}

int missing_face_loop(const Timeline& tile, Arch arch) {
  // The loop always begins by waiting for the FPU.
  const auto waits = [](const Issue& issue) { return opcode_of(issue.word) == Opcode::stallwait; };
  return std::ranges::any_of(tile.issues, waits) ? 0 : chip_costs(arch).face_loop.value;
}

int fpu_step_cycles(const Launch& launch, const LaunchStep& step) {
  const ChipCosts& costs = chip_costs(launch.arch);
  const auto move_back = [&](FpuOperand source) { return source.kind == FpuOperand::Kind::dst ? costs.move : 0; };
  if (is_copy(step)) {
    if (step.a.kind == FpuOperand::Kind::dst) return 2 * costs.move;
    const bool via_src = step.kind == LaunchStep::Kind::copy_via_src;
    return copy_path(launch.inputs.at(step.a.index), launch.fp32_dest, via_src) == UnpackPath::to_dest ? 0 : costs.move;
  }
  const int arithmetic =
      step.kind == LaunchStep::Kind::mul ? costs.multiply_phase * static_cast<int>(launch.fidelity) : costs.add;
  return move_back(step.a) + move_back(step.b) + arithmetic;
}

Timing launch_timing(const Launch& launch, std::span<const PassTimeline> timelines) {
  const ChipCosts& costs = chip_costs(launch.arch);
  Timing timing;
  timing.math = costs.handover;
  for (const LaunchStep& step : launch.steps) {
    if (step.kind == LaunchStep::Kind::sfpu) continue;
    timing.unpack += static_cast<double>(unpacked_bytes(launch, step)) / costs.unpack_bytes_per_cycle;
    timing.math += fpu_step_cycles(launch, step);
  }
  for (const PassTimeline& pass : timelines) {
    (pass.init_every_tile ? timing.math : timing.init) += feed(pass.init, launch.arch).cycles;
    timing.math += feed(pass.tile, launch.arch).cycles + missing_face_loop(pass.tile, launch.arch);
    timing.sfpu_instructions += pass.tile.sfpu_instructions;
  }
  timing.pack = static_cast<double>(tile_bytes(launch.output)) / costs.pack_bytes_per_cycle;
  timing.cycles_per_tile = std::max({timing.unpack, timing.math, timing.pack});
  if (timing.math == timing.cycles_per_tile) {
    timing.bound = "math";
  } else {
    timing.bound = timing.unpack >= timing.pack ? "unpack" : "pack";
  }
  return timing;
}

double total_cycles(const Timing& timing, size_t tiles, int cores) {
  if (tiles == 0) return 0;
  const size_t busiest = (tiles - 1) / static_cast<size_t>(std::max(cores, 1)) + 1;
  // The first tile goes through the three stages in turn. Each later one adds only the slowest.
  const double first = std::max(timing.unpack + timing.math + timing.pack, timing.cycles_per_tile);
  return timing.init + first + static_cast<double>(busiest - 1) * timing.cycles_per_tile;
}

}  // namespace sfpusim
