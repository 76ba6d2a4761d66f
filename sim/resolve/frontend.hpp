// The parts of a Tensix thread that never see data: the replay expander and the Dst counter.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "arch/isa.hpp"
#include "sim/program.hpp"

namespace sfpusim::resolver {

/// A word on its way to the backend.
struct Fetched {
  uint32_t word = 0;
  int8_t argument = -1;
  uint32_t file = 0;
  uint32_t line = 0;
  bool replayed = false;
  bool recorded_only = false;

  bool operator==(const Fetched&) const = default;
};

class ReplayExpander {
 public:
  /// What comes out, one word a cycle, when this instruction goes in. An entry never recorded is word 0.
  std::vector<Fetched> push(const Step& step, Arch arch);

  bool operator==(const ReplayExpander&) const = default;

 private:
  std::array<Fetched, 32> buffer_{};
  uint32_t next_ = 0;
  uint32_t left_to_record_ = 0;
  bool also_run_ = false;
};

/// The Dst counter and the thread's settings that steer it.
class Counters {
 public:
  /// Carries out SETRWC, INCRWC or SETC16.
  void apply(const Instruction& instruction, Arch arch);

  /// The address of a load or store, from its tile's first row; then steps the counter by its address modifier.
  uint32_t access(const Instruction& instruction, Arch arch);

  /// Returns to row 0, as the library does before each tile.
  void rewind() { dst_ = carriage_return_ = offset_ = 0; }

  bool operator==(const Counters&) const = default;

 private:
  void configure(uint32_t index, uint32_t value, Arch arch);
  void modify(uint32_t modifier);

  uint32_t dst_ = 0;
  uint32_t carriage_return_ = 0;
  uint32_t offset_ = 0;
  std::array<uint16_t, 8> dst_modifiers_{};
  std::array<uint16_t, 8> bias_modifiers_{};
  bool upper_modifiers_ = false;  ///< Wormhole's two AddrMod bits reach modifiers 4 to 7 if either of these is set.
  bool bias_ = false;
};

struct Frontend {
  ReplayExpander replay;
  Counters counters;

  bool operator==(const Frontend&) const = default;
};

}  // namespace sfpusim::resolver
