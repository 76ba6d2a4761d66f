// Carrying out the matrix unit's operations.
#pragma once

#include <cstdint>

#include "sim/tensix/fpu/operations.hpp"
#include "sim/tensix/fpu/split_operands.hpp"
#include "sim/tensix/registers/registers.hpp"

namespace sfpusim::tensix::matrix {

/// The largest value that Wormhole's erratum made wrong in one instruction.
struct Erratum {
  uint32_t wrong = 0;  ///< 0 if there was none.
  uint32_t right = 0;

  bool operator==(const Erratum&) const = default;
};

Erratum apply(const Arithmetic& op, Registers& registers, SplitOperands& split);
void apply(const MoveToDst& op, Registers& registers);
void apply(const MoveFromDst& op, Registers& registers);
void apply(const MoveInSrc& op, Registers& registers);
void apply(const Transposition& op, Registers& registers);
void apply(const SrcFill& op, Registers& registers);
void apply(const DstMarking& op, Registers& registers);

// The two ways of doing arithmetic. A quad is four rows of Dst, and an operation has one or two, each a bit of a mask.

/// Element by element, as arch/matrix.hpp defines it.
Erratum apply_scalar(const Arithmetic& op, Registers& registers, uint32_t quads);

/// Returns the quads that it has left alone: those in a rare mode, and those in which the erratum strikes.
uint32_t apply_vector(const Arithmetic& op, Registers& registers, SplitOperands& split);

constexpr uint32_t quad_of(uint32_t row) { return row < 4 ? 1 : 2; }
constexpr uint32_t all_quads(const Arithmetic& op) { return op.rows == 8 ? 3 : 1; }

inline SrcBank& bank_of(const SrcRows& rows, Registers& registers) { return registers.src[rows.src].banks[rows.bank]; }

/// Where in Dst the row is that lies `row` after the first.
inline uint32_t index_of(const DstRows& rows, const Dst& dst, uint32_t row) {
  return rows.wide ? dst.wide(rows.first + row) : dst.narrow(rows.first + row);
}

}  // namespace sfpusim::tensix::matrix
