// The instructions, by family. `carry_out` finds each by its opcode.
#pragma once

#include "sim/tensix/sfpu/instructions/machine.hpp"

namespace sfpusim::sfpu {

constexpr bool has(const Action& action, int mode_bit) { return (action.in.mod & mode_bit) != 0; }

// instructions.cpp has SFPIADD, SFPSHFT, SFPSHFT2, SFPLZ, SFPABS, SFPAND, SFPOR, SFPXOR, SFPNOT, SFPEXEXP, SFPEXMAN,
// SFPDIVP2, SFPSETEXP, SFPSETMAN and SFPSETSGN.

// transfers.cpp
void load(Machine& m, const Action& a);               ///< SFPLOAD, and the load of SFPLOADMACRO
void load_immediate(Machine& m, const Action& a);     ///< SFPLOADI
void store(Machine& m, const Action& a);              ///< SFPSTORE
void move(Machine& m, const Action& a);               ///< SFPMOV
void configure(Machine& m, const Action& a);          ///< SFPCONFIG
void swap_registers(Machine& m, const Action& a);     ///< SFPSWAP
void transpose(Machine& m);                           ///< SFPTRANSP
void move_across_lanes(Machine& m, const Action& a);  ///< SFPSHFT2, modes 0 to 4

// arithmetic.cpp
void multiply_add(Machine& m, const Action& a);        ///< SFPMAD, SFPADD, SFPMUL
void add_immediate(Machine& m, const Action& a);       ///< SFPADDI
void multiply_immediate(Machine& m, const Action& a);  ///< SFPMULI
void multiply_integers(Machine& m, const Action& a);   ///< SFPMUL24
void lut8(Machine& m, const Action& a);                ///< SFPLUT
void lut32(Machine& m, const Action& a);               ///< SFPLUTFP32
void approximate(Machine& m, const Action& a);         ///< SFPARECIP
void round_stochastic(Machine& m, const Action& a);    ///< SFPSTOCHRND
void cast(Machine& m, const Action& a);                ///< SFPCAST

// predication.cpp
void set_flags(Machine& m, const Action& a);     ///< SFPSETCC
void enable_flags(Machine& m, const Action& a);  ///< SFPENCC
void complement_flags(Machine& m);               ///< SFPCOMPC
void push_flags(Machine& m, const Action& a);    ///< SFPPUSHC
void pop_flags(Machine& m, const Action& a);     ///< SFPPOPC
void compare(Machine& m, const Action& a);       ///< SFPLE, SFPGT

/// Widens the fields of the fp16 in the low half, and adds nothing to the exponent.
inline Word spread_fp16(Word fp16) { return ((fp16 << 16) & sign_mask) | ((fp16 & 0x7fff) << 13); }
inline constexpr uint32_t fp16_rebias = 112 << 23;

/// Two's complement to sign-magnitude and back, which are the same thing.
inline Word other_sign_form(Word x) { return select(negative(x), -x | sign_mask, x); }

}  // namespace sfpusim::sfpu
