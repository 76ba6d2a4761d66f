// Tensix cores that step through a Schedule together.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/launch/schedule.hpp"

namespace sfpusim {

struct Observation;

namespace sfpu {
struct Memory;
struct Operation;
}  // namespace sfpu

/// The state of some cores: registers, PRNG and Dst. Use one on each thread. No result depends on how cores are
/// grouped. The order of calls is: `set_arguments` or `set_prng`, `init`, then for each tile `write`, `run` for each
/// pass in order, `read`.
class CoreGroup {
 public:
  /// The size of group that runs fastest.
  static constexpr size_t best_size = 8;

  CoreGroup(const Schedule& schedule, size_t cores);
  CoreGroup(CoreGroup&&) noexcept;
  CoreGroup& operator=(CoreGroup&&) noexcept;
  ~CoreGroup();

  /// Values for Step::argument. One that is never given is 0.
  void set_arguments(size_t core, std::span<const uint32_t> arguments);

  /// The state that each of the 32 lanes' generators has before init. It is 0 unless given.
  void set_prng(size_t core, std::span<const uint32_t> lanes);

  /// Puts every core in its reset state, with Dst zero, and runs the `after` programs and each init. Call it again to
  /// use the group for other cores.
  void init();

  /// Fills Dst from `first_row` on, with 16 words a row (arch/format.hpp) in the workload's DstFormat. Rows go in
  /// fours. Tile t starts at row t * dst_tile_rows.
  void write(size_t core, size_t first_row, std::span<const uint32_t> words);
  void read(size_t core, size_t first_row, std::span<uint32_t> words) const;

  /// Runs one pass on the first `active` cores. A core that is left out must have finished all its tiles.
  void run(size_t pass, size_t active);

  /// The same, appending what each instruction does to one element: `position` (row * 16 + column) of the pass's tile
  /// on `core`. The workload must have `optimise` off.
  void observe(size_t pass, size_t active, size_t core, size_t position, std::vector<Observation>& log);

  /// The parts of `run`, for a caller that executes the operations itself.
  [[nodiscard]] std::span<const sfpu::Operation> take_pass(size_t pass);
  [[nodiscard]] sfpu::Memory memory(size_t active);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sfpusim
