// From an instruction word, the configuration and the counters to an operation. These change no register.
#pragma once

#include <cstdint>

#include "sim/tensix/fpu/operations.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix::matrix {

Arithmetic resolve_arithmetic(uint32_t word, const Context& context);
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
