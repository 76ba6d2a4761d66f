// What each of the engine's operations has to do with a kernel's switches.
#pragma once

#include <span>
#include <vector>

#include "sim/launch/switched/switches.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

namespace sfpusim::switched {

struct Role {
  static constexpr size_t no_switch = SIZE_MAX;

  size_t switch_index = no_switch;
  Switch::Kind kind = Switch::Kind::arithmetic;
  int dropped_bits = 0;
  int data_input = 0;  ///< The one that a narrowing acts on.
  Opcode opcode = Opcode::nop;
  Mark mark = 0;
};

/// `operations` are one pass of unoptimised code. Switches and lines that are new go on the ends of their lists.
std::vector<Role> find_roles(const sfpu::Code& code, std::span<const sfpu::Operation> operations, size_t step,
                             std::vector<Switch>& switches, std::vector<Line>& lines);

}  // namespace sfpusim::switched
