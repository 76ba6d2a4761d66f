// A run of words, compiled: what it assumes of the state that it starts in, and what it does to it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/tensix/sfpu/card_dst.hpp"
#include "sim/tensix/sfpu/dataflow/fold.hpp"
#include "sim/tensix/sfpu/state.hpp"

namespace sfpusim::sfpu {

/// All that decides where a load or a store goes and in what format, but for the tile's base row.
struct Addressing {
  tensix::Counters counters;  ///< Without the settings that the vector unit does not use.
  DstFormat format = DstFormat::bf16;
  std::array<bool, 3> dst_modes{};
  uint32_t unfinished_shift = 0;  ///< What to add to the addresses of stores that load macros have scheduled.

  bool operator==(const Addressing&) const = default;
};

/// Words that are about to run, or cycles without any, and the state that they find.
class Call {
 public:
  Call(std::span<const tensix::Pushed> pushed, uint32_t idle_cycles, UnitState& unit, const tensix::Context& where);

  std::span<const tensix::Pushed> words;
  uint32_t idle;
  UnitState& state;
  const tensix::Context& context;
  uint32_t base;  ///< The row of Dst that a block's addresses count from.

  [[nodiscard]] const Addressing& addressing() const;
  [[nodiscard]] uint32_t pc_of(uint32_t line) const {
    return line < first_word_line ? state.pcs[line] : words[line - first_word_line].pc;
  }

 private:
  mutable std::optional<Addressing> addressing_;
};

inline constexpr uint32_t immediate_mask = 0xffff;  ///< Of an SFPLOADI.
inline constexpr size_t most_arguments = 127;

/// What a block takes as an input though it could have assumed it.
struct Generality {
  uint64_t registers = 0;
  /// Each is the places of some SFPLOADIs that share an immediate.
  std::vector<std::vector<uint32_t>> arguments;
};

struct RegisterFact {
  int index;
  Knowledge knowledge;
};

struct Assumptions {
  std::vector<uint32_t> words;
  std::vector<uint32_t> fixed;  ///< The bits of each word that must match; empty if there are no arguments.
  Generality generality;
  uint32_t idle = 0;
  std::vector<uint8_t> timing;  ///< `timing_of` the last few words, or of all, as far as it matters.
  uint32_t stack_depth = 0;
  std::vector<RegisterFact> registers;
  std::shared_ptr<const Unfinished> unfinished;
  std::optional<Addressing> addressing;
  std::optional<uint32_t> base;
  std::vector<AssumedValidity> validity;

  [[nodiscard]] bool hold(const Call& call) const;
  /// Whether they hold but for the immediates of SFPLOADIs and the values of uniform registers.
  [[nodiscard]] bool nearly_hold(const Call& call) const;

 private:
  [[nodiscard]] bool surroundings_hold(const Call& call) const;
};

constexpr uint8_t timing_of(const tensix::Pushed& word) { return (word.gap != 0 ? 1 : 0) | (word.expanded ? 2 : 0); }

// The slots of a block's graph.
inline constexpr uint32_t first_register_slot = first_argument_slot + most_arguments;
inline constexpr uint32_t first_cell_slot = first_register_slot + state_registers;

/// Immutable, and safe to share between threads.
struct Block {
  struct Warning {
    Diagnostic::Kind kind;
    uint32_t line;
    uint32_t related_line;
    std::string message;

    bool operator==(const Warning&) const = default;
  };
  struct KeptPc {
    uint32_t line;
    uint32_t from;
  };

  Assumptions assumes;

  Folded code;  ///< Its ports are those of registers and arguments; Dst's are below.
  std::vector<CellPort> reads;
  std::vector<CellPort> writes;
  std::vector<RegisterFact> results;
  uint32_t stack_depth = 0;
  std::shared_ptr<const Unfinished> unfinished;
  std::vector<KeptPc> kept_pcs;
  tensix::Rwc rwc;  ///< These two, if it assumes an Addressing.
  uint32_t stack_counter = 0;
  std::vector<Warning> warnings;
  tensix::Cycles cycles = 0;

  void run(const Call& call) const;
  [[nodiscard]] size_t bytes() const;
};

/// Throws a Refusal whose line is one of the call's.
Block compile_block(const Call& call, const Generality& generality, Arch arch, bool ignore_hazards);

}  // namespace sfpusim::sfpu
