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
#include "sim/tensix/sfpu/instructions/usage.hpp"

namespace sfpusim::sfpu {

inline constexpr int lane_number_lreg = 15;

/// L8 to L14. Firmware sets L11, and kernels are expected to set the last three.
inline constexpr std::array<uint32_t, 7> reset_constants{0x3f56'594b, 0,           0x3f80'0000, 0xbf80'0000,
                                                         0x3b00'0000, 0xbf2c'c4c7, 0xbeb0'8ff9};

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
  std::array<Word, misc_config + 1> macro_config;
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

  bool operator==(const Action&) const = default;
};

/// A write that cannot be read yet.
struct InFlight {
  int lreg;
  Word before;
  uint64_t issued;
  uint64_t ready;
  uint64_t gap_cycles;
  Action writer;
};

struct MachineSettings {
  Arch arch = Arch::wormhole;
  bool interlocked = false;                 ///< Every reader waits for its operands.
  bool observed = false;                    ///< Each write is shown to an observer.
  std::optional<uint32_t> unset_registers;  ///< What registers that nothing sets hold, if not their reset values.
  /// The code is only a piece of a stream. No diagnostic may then rest on what is known of a value, since that depends
  /// on where the stream was cut.
  bool piecewise = false;
};

class Machine {
 public:
  Machine(const MachineSettings& settings, Dataflow& dataflow, Findings& found, Dst& memory, std::vector<Note>& notes);

  const Arch arch;
  const bool interlocked;
  Dataflow& flow;
  Findings& findings;
  Dst& dst;
  Registers registers;
  std::vector<InFlight> in_flight;
  Usage usage;
  std::vector<Word> arguments;  ///< Those that are not here come from their slots.
  Word lane;                    ///< From 0.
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
  /// The same, where only L7 says whether it is read.
  Word read_indirectly(int lreg, Mask lanes);
  /// Every lane, for an instruction that only moves values about.
  Word read_to_move(int lreg);
  /// Every lane, with all earlier writes done.
  Word settled(int lreg);

  /// Does nothing to a constant register.
  void write(int lreg, Word value) { write(lreg, value, enabled_); }
  void write(int lreg, Word value, Mask lanes);
  void write_constant(int lreg, Word value, Mask lanes);

  /// A template, a sequence or Misc.
  Word macro_config(int index);
  void write_macro_config(int index, Word value, Mask lanes);
  /// From here on, those hold what an earlier kernel left.
  void disown_macro_config();

  /// Reports it if what this instruction has read so far comes from a register that the kernel never set.
  void check_origin();
  /// The same for a condition, but only of constants: a pipelined loop tests what is left over in its first pass.
  void check_condition_origin();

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
  /// Reports a read that comes too soon, and says whether it gets the old value.
  bool report_early_read(const InFlight& write, bool indirectly);
  /// The value that a read gets in place of the newest, if any.
  std::optional<Word> old_value(int lreg, bool indirectly);
  Word checked(int lreg, Word value);
  void check_index_mode(int lreg);
  void note(std::string target, Word value, Mask lanes, Note::Number number);
  void note_flag(Mask lanes);

  bool observed_;
  bool piecewise_;
  std::vector<Note>& notes_;
  Action action_;
  int latency_ = 1;
  Mask enabled_;
  size_t notes_before_ = 0;
  Origin origin_;                                                    ///< Of what this instruction has read.
  std::array<std::optional<uint32_t>, macro_lreg + 1> suspected_{};  ///< This instruction's reads, in `findings`.
};

/// What every instruction does. SFPLOADMACRO is just its load here.
void carry_out(Machine& m, const Action& action);

}  // namespace sfpusim::sfpu
