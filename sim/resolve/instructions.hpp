// The instructions, by family. `carry_out` finds each by its opcode.
#pragma once

#include "sim/resolve/machine.hpp"

namespace sfpusim::resolver {

constexpr bool has(const Action& action, int mode_bit) { return (action.in.mod & mode_bit) != 0; }

// transfers.cpp
void load(Machine& m, const Action& a);
void load_immediate(Machine& m, const Action& a);
void store(Machine& m, const Action& a);
void move(Machine& m, const Action& a);
void configure(Machine& m, const Action& a);
void swap_registers(Machine& m, const Action& a);
void transpose(Machine& m);
void move_across_lanes(Machine& m, const Action& a);

// arithmetic.cpp
void multiply_add(Machine& m, const Action& a);
void add_immediate(Machine& m, const Action& a);
void multiply_immediate(Machine& m, const Action& a);
void multiply_integers(Machine& m, const Action& a);
void lut8(Machine& m, const Action& a);
void lut32(Machine& m, const Action& a);
void approximate(Machine& m, const Action& a);
void round_stochastic(Machine& m, const Action& a);
void cast(Machine& m, const Action& a);

// predication.cpp
void set_flags(Machine& m, const Action& a);
void enable_flags(Machine& m, const Action& a);
void complement_flags(Machine& m);
void push_flags(Machine& m, const Action& a);
void pop_flags(Machine& m, const Action& a);
void compare(Machine& m, const Action& a);

/// Widens the fields of the fp16 in the low half, and adds nothing to the exponent.
inline Word spread_fp16(Word fp16) { return ((fp16 << 16) & sign_mask) | ((fp16 & 0x7fff) << 13); }
inline constexpr uint32_t fp16_rebias = 112 << 23;

/// Two's complement to sign-magnitude and back, which are the same thing.
inline Word other_sign_form(Word x) { return select(negative(x), -x | sign_mask, x); }

}  // namespace sfpusim::resolver
