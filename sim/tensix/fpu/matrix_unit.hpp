// The matrix unit (FPU) of a Wormhole or Blackhole core.
#pragma once

#include <cstdint>
#include <span>

#include "sim/tensix/fpu/operations.hpp"
#include "sim/tensix/fpu/split_operands.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

/// It knows the Src banks by their versions, so it belongs to one set of registers, and is copied or reset with them.
class MatrixUnit {
 public:
  /// Any opcode of TensixUnit::matrix but CLREXPHIST. It is `blocked` until the Src banks that it reads are valid.
  Cycles execute(uint32_t word, const Context& context);

  /// The same for the first word, and for any after it that differ only in their rows, up to a flip of the Src banks.
  /// Each sets the context's pc.
  Ran execute(std::span<const Pushed> words, Context& context);

 private:
  Cycles compute(uint32_t word, const Context& context);
  uint32_t compute_all(std::span<const Pushed> words, Context& context);
  uint32_t copy_all(std::span<const Pushed> words, Context& context);
  void carry_out(const matrix::Arithmetic& op, uint32_t word, const Context& context);
  void move(uint32_t word, const Context& context);

  uint32_t last_src_a_row_ = 0;
  matrix::SplitOperands split_;
};

}  // namespace sfpusim::tensix
