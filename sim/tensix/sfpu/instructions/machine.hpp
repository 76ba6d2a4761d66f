// The vector unit's state, as an instruction sees it on the cycle when it runs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "arch/isa.hpp"
#include "sim/tensix/sfpu/dataflow/dataflow.hpp"
#include "sim/tensix/sfpu/instructions/dst.hpp"
#include "sim/tensix/sfpu/instructions/findings.hpp"

namespace sfpusim::sfpu {

inline constexpr int macro_lreg = 16;  ///< Only instructions that a load macro schedules can reach it.

/// LaneConfig's bits.
enum class Setting : uint8_t {
  enable_fp16a_inf,
  disable_backdoor_load,
  enable_dest_index,
  capture_default_dest_index,
  block_dest_wr_from_sfpu,
  block_sfpu_rd_from_dest,
  dest_rd_col_exchange,
  dest_wr_col_exchange,
  exchange_srcb_srcc,
};

struct Predicate {
  Mask flag;    ///< LaneFlags.
  Mask in_use;  ///< UseLaneFlagsForLaneEnable.
};

/// Everything in the vector unit that outlasts a tile.
struct Registers {
  std::array<Word, macro_lreg + 1> lreg;
  std::array<Word, 9> macro_config;  ///< Four templates, four sequences and Misc, as SFPCONFIG numbers them.
  Word lane_config;
  Word prng;
  Word last_rotated;  ///< What Wormhole's SFPSHFT2 shifts in, in place of zero.
  Predicate predicate;
  std::vector<Predicate> stack;
};

/// An instruction with its operands settled. `in.vb` is its second input even where the encoding has only VD, and
/// `in.vc` the input of SFPADDI and SFPMULI.
struct Action {
  Instruction in;
  Site site;
  int result = 0;        ///< The register that it writes or stores: VD, or `macro_lreg`.
  uint32_t address = 0;  ///< In Dst.
  int8_t argument = -1;
  bool scheduled = false;  ///< By a load macro.
  bool replayed = false;
};

struct MachineSettings {
  Arch arch = Arch::wormhole;
  DstFormat dst_format = DstFormat::bf16;
  bool interlocked = false;                 ///< Every reader waits for its operands.
  bool observed = false;                    ///< Each write is shown to an observer.
  std::optional<uint32_t> unset_registers;  ///< What registers that nothing sets hold, if not their reset values.
};

class Machine {
 public:
  Machine(const MachineSettings& settings, Dataflow& dataflow, Findings& found, Code& code);

  const Arch arch;
  Dataflow& flow;
  Findings& findings;
  Dst dst;
  Registers registers;
  Word lane;  ///< From 0.
  uint64_t cycle = 0;
  uint64_t gap_cycles = 0;  ///< All that the RISC-V core has spent elsewhere. They are not in `cycle`.

  /// Bracket one instruction, whose results can be read `latency` cycles later.
  void begin(const Action& action, int latency);
  void end();

  /// The lanes that were enabled when the instruction began.
  [[nodiscard]] Mask enabled() const { return enabled_; }
  [[nodiscard]] Mask setting(Setting which) const;

  /// A register's value in the enabled lanes, or in `lanes`. If a write to it is still in flight that is a hazard.
  Word read(int lreg) { return read(lreg, enabled_); }
  Word read(int lreg, Mask lanes);
  /// Every lane, for an instruction that only moves values about.
  Word read_to_move(int lreg);
  /// Every lane, with all earlier writes done.
  [[nodiscard]] Word settled(int lreg) const { return registers.lreg[lreg]; }

  /// Does nothing to a constant register.
  void write(int lreg, Word value) { write(lreg, value, enabled_); }
  void write(int lreg, Word value, Mask lanes);
  void write_constant(int lreg, Word value, Mask lanes);

  /// In the enabled lanes.
  void write_flag(Mask flag);
  void set_predicate(Predicate predicate);

  /// Each enabled lane's PRNG state, which then takes a step.
  Word next_random();

  /// A core's argument.
  Word argument(int index);

  /// Tells an observer of a store.
  void stored(Word value, Mask lanes);

 private:
  struct InFlight {
    int lreg;
    Word before;
    uint64_t issued;
    uint64_t ready;
    uint64_t gap_cycles;
    Action writer;
  };

  /// Reports a read that comes too soon, and says whether it gets the old value.
  bool report_early_read(const InFlight& write);
  void note(std::string target, Word value, Mask lanes, Note::Number number);
  void note_flag(Mask lanes);

  bool interlocked_;
  bool observed_;
  std::vector<Note>& notes_;
  Action action_;
  int latency_ = 1;
  Mask enabled_;
  size_t notes_before_ = 0;
  std::vector<InFlight> in_flight_;
  std::array<std::optional<uint32_t>, macro_lreg + 1> suspected_{};  ///< This instruction's reads, in `findings`.
};

/// What every instruction does. SFPLOADMACRO is just its load here.
void carry_out(Machine& m, const Action& action);

}  // namespace sfpusim::sfpu
