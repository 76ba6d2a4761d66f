// Facts about instructions other than what they compute: where they run, how long they take, which modes exist.
#pragma once

#include <cstdint>

#include "arch/isa.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

namespace sfpusim::sfpu {

/// The first four are in the order of a load macro's sequence.
enum class Unit : uint8_t { simple, mad, round, store, load };

Unit unit_of(Opcode opcode);

constexpr bool accesses_dst(Opcode opcode) {
  return opcode == Opcode::sfpload || opcode == Opcode::sfpstore || opcode == Opcode::sfploadmacro;
}

/// SFPSHFT2 in a mode that moves values along a row of lanes.
constexpr bool shuffles_rows(const Instruction& in) {
  return in.opcode == Opcode::sfpshft2 && in.mod >= 2 && in.mod <= 4;
}

// Mod1 of the instructions on the MAD sub-unit, from Wormhole on.
inline constexpr int indirect_va = 4;
inline constexpr int indirect_vd = 8;

/// Cycles from its issue until another instruction can read its result.
int latency(const Instruction& in, Arch arch);

/// On Grayskull, cycles until another instruction can use the flags that it sets; 0 if it sets none.
int grayskull_flag_latency(const Instruction& in);

/// The registers that Blackhole's stall logic believes it reads, one bit each.
uint32_t reads_seen_by_stall(const Instruction& in);

/// The bits of its Mod0 or Mod1 that mean something.
uint32_t mode_bits(Opcode opcode, Arch arch);

Note::Number number_made_by(const Instruction& in, Arch arch);

}  // namespace sfpusim::sfpu
