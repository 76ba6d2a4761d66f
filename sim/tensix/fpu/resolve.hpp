// From an instruction word, the configuration and the counters to an operation. These change no register.
#pragma once

#include <cstdint>

#include "sim/tensix/fpu/operations.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix::matrix {

Arithmetic resolve_arithmetic(uint32_t word, const Context& context);

/// What the configuration adds to the counters.
struct RowOffsets {
  uint32_t dst;
  uint32_t phase;
  bool stochastic;
};
RowOffsets row_offsets(const Context& context);
/// Brings `op` up to date with the counters, for a word that differs from its own only in its rows.
void resolve_rows(Arithmetic& op, uint32_t word, const RowOffsets& offsets, const Context& context);
void resolve_rows(MoveToDst& op, uint32_t word, const RowOffsets& offsets, const Context& context);

MoveToDst resolve_move_to_dst(uint32_t word, const Context& context);
MoveFromDst resolve_move_from_dst(uint32_t word, const Context& context);
MoveInSrc resolve_movb2a(uint32_t word, const Context& context);
/// SHIFTXA has no address, and reads from where the last instruction did.
MoveInSrc resolve_shiftxa(uint32_t word, const Context& context, uint32_t last_src_a_row);
MoveInSrc resolve_shiftxb(uint32_t word, const Context& context);
Transposition resolve_trnspsrcb(const Context& context);
SrcFill resolve_zerosrc(uint32_t word, const Context& context);
DstMarking resolve_zeroacc(uint32_t word, const Context& context);

}  // namespace sfpusim::tensix::matrix
