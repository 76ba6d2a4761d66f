// The SFPU programs of one launch, resolved before any data moves. sim/launch/core_group.hpp runs the result.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "arch/chip.hpp"
#include "arch/format.hpp"
#include "sim/diagnostic.hpp"
#include "sim/program.hpp"
#include "sim/tensix/registers/dst_layout.hpp"
#include "sim/tensix/sfpu/pipeline/timeline.hpp"

namespace sfpusim {

/// One Program's turn within a tile. It starts with the Dst counter at zero and nothing in the pipeline.
struct Pass {
  std::shared_ptr<const Program> program;
  int dst_tile = 0;  ///< Where the program's row 0 is.
};

/// What runs on each core: the `after` programs, the init of each pass's program, then the passes for every tile.
struct Workload {
  Arch arch = Arch::wormhole;
  DstFormat dst_format = DstFormat::bf16;
  std::vector<Pass> passes;
  int dst_tiles = 1;  ///< Tiles 0 to `dst_tiles - 1` belong to the launch, as does each pass's own.
  std::vector<std::shared_ptr<const Program>> after;  ///< As Launch::after.

  bool wide_stores = false;  ///< These three are as in Experiment.
  bool interlocked = false;
  std::optional<uint32_t> unset_registers;

  /// If false, every instruction is carried out as written. CoreGroup::observe needs that; results are the same.
  bool optimise = true;
};

struct PassTimeline {
  Timeline init;  ///< Empty if it runs only once, and an earlier pass has the same program.
  Timeline tile;  ///< In the steady state.
  /// Where several programs have an init, each runs before every tile of its own, as in tt-metal's chains of ops.
  /// One that seeds the PRNG or takes a core's arguments still runs only once.
  bool init_every_tile = false;
};

namespace sfpu {
struct Code;
}

/// Immutable, and safe to share between threads.
struct Schedule {
  std::vector<Diagnostic> diagnostics;
  std::vector<PassTimeline> timelines;  ///< One for each pass.

  /// Proved: every pass leaves each Dst element a function of the elements at the same place in their tiles, and the
  /// same function at every place, on every core and for every tile.
  bool pointwise = false;

  std::shared_ptr<const sfpu::Code> code;
};

/// Fails, naming the source line, on an unknown opcode or an impossible setting.
Schedule resolve(const Workload& workload);

}  // namespace sfpusim
