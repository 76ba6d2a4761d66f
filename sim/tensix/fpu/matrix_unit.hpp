// The matrix unit (FPU) of a Wormhole or Blackhole core.
#pragma once

#include <cstdint>

#include "sim/tensix/fpu/split_operands.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

/// It knows the Src banks by their versions, so it belongs to one set of registers, and is copied or reset with them.
class MatrixUnit {
 public:
  /// Any opcode of TensixUnit::matrix but CLREXPHIST. It is `blocked` until the Src banks that it reads are valid.
  Cycles execute(uint32_t word, const Context& context);

 private:
  Cycles compute(uint32_t word, const Context& context);
  void move(uint32_t word, const Context& context);

  uint32_t last_src_a_row_ = 0;
  matrix::SplitOperands split_;
};

}  // namespace sfpusim::tensix
