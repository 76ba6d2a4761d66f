// One thread's share of a launch: a group of cores, taking their tiles in step.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/launch/core_group.hpp"
#include "sim/launch/plan.hpp"

namespace sfpusim {

/// The tiles that one core is dealt.
struct CoreShare {
  size_t core = 0;
  size_t first_tile = 0;
  size_t tiles = 0;
};

CoreShare core_share(size_t core, size_t tiles, size_t cores);

class LaunchWorker {
 public:
  /// Runs each core's init. `shares` are in order of size, largest first.
  LaunchWorker(const LaunchPlan& plan, const Schedule& schedule, std::span<const Tensor* const> inputs,
               std::span<const CoreShare> shares);

  /// Every tile of every share, into its place among the result's words.
  void run(std::span<uint32_t> result);

  /// The parts of `run`, for a caller that watches. `slot` counts within the group.
  void begin_tile(size_t slot, size_t tile, std::span<uint32_t> packed);
  void perform(size_t slot, const TileAction& action);
  void pack(size_t slot);
  CoreGroup& engine() { return *engine_; }

  /// The current tile of an input, or a Dst tile that is not in the engine.
  [[nodiscard]] std::span<const uint32_t> words(size_t slot, FpuOperand source) const;

 private:
  struct Slot {
    CoreShare share;
    size_t tile = 0;
    std::span<uint32_t> packed;
    std::vector<std::span<const uint32_t>> dst;  ///< Each tile's words, which may be those of an input.
  };

  /// Where a Dst tile is written. The one that is packed is worked on in its final place.
  std::span<uint32_t> storage(size_t slot, int tile);
  std::span<const uint32_t> fpu_operand(size_t slot, FpuOperand source, size_t src_register);
  std::span<const uint32_t> copy(size_t slot, const TileAction& action);

  const LaunchPlan& plan_;
  std::span<const Tensor* const> inputs_;
  std::vector<Slot> slots_;
  Words dst_;
  Words src_;
  std::optional<CoreGroup> engine_;
};

}  // namespace sfpusim
