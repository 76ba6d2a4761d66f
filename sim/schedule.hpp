// The SFPU programs of one launch, resolved before any data moves. sim/engine.hpp runs the result.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "arch/chip.hpp"
#include "arch/format.hpp"
#include "sim/diagnostic.hpp"
#include "sim/program.hpp"

namespace sfpusim {

inline constexpr int dst_columns = 16;
inline constexpr int dst_tile_rows = 64;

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

/// One instruction as it leaves the replay expander.
struct Issue {
  enum class Stall : uint8_t {
    none,
    operand,    ///< Blackhole waits for a two-cycle result.
    unit_busy,  ///< SFPSWAP, or Blackhole's cross-lane SFPSHFT2, still holds the unit.
  };

  uint32_t word = 0;
  SourcePos source;
  uint32_t step = 0;   ///< Index in Program::init or Program::tile of the Step that pushed it: a REPLAY, if replayed.
  uint32_t cycle = 0;  ///< When it issues if the RISC-V core always keeps up, from 0.
  uint32_t gap = 0;    ///< That Step's RISC-V gap, on the first word that it issues. It is not part of `cycle`.
  uint8_t stall = 0;   ///< Cycles that it waited in the SFPU.
  Stall reason = Stall::none;
  bool replayed = false;  ///< It came from the replay buffer, so the RISC-V core did not push it.
  /// It takes a cycle and does nothing: a word recorded without being run, or the REPLAY that starts a recording.
  bool recorded_only = false;
};

struct Timeline {
  std::vector<Issue> issues;
  uint32_t cycles = 0;             ///< Issue slots and stalls, without RISC-V gaps.
  uint32_t sfpu_instructions = 0;  ///< Those that ran, SFPNOP included.
};

struct PassTimeline {
  Timeline init;  ///< Empty if it runs only once, and an earlier pass has the same program.
  Timeline tile;  ///< In the steady state.
  /// Where several programs have an init, each runs before every tile of its own, as in tt-metal's chains of ops.
  /// One that seeds the PRNG or takes a core's arguments still runs only once.
  bool init_every_tile = false;
};

struct Code;

/// Immutable, and safe to share between threads.
struct Schedule {
  std::vector<Diagnostic> diagnostics;
  std::vector<PassTimeline> timelines;  ///< One for each pass.

  /// Proved: every pass leaves each Dst element a function of the elements at the same place in their tiles, and the
  /// same function at every place, on every core and for every tile.
  bool pointwise = false;

  std::shared_ptr<const Code> code;
};

/// Fails, naming the source line, on an unknown opcode or an impossible setting.
Schedule resolve(const Workload& workload);

}  // namespace sfpusim
