# Approximate mode, by Schraudolph's method: 256 (x / ln 2 + 127), less a correction, is rounded to an integer and
# shifted into the exponent and the top of the fraction. Load macros do all the work. Above 88.7 it wraps to NaN.
.include "builtin:prelude.s"

# What a macro asks of one sub-unit: an instruction, a delay in cycles, and these.
.set STORE, 3
.set TEMPLATE, 4
.set DELAY, 8
.set VIA_L16, 0x40
.set LOADED_AS_VB, 0x80

.macro sequence index, simple, mad, round, write
    word     L0, simple | mad << 8 | round << 16 | write << 24
    SFPCONFIG 4 + index, 0, 0
.endm

.init
    program  12, 256 / 0.6931471805599453
    program  13, 32500.818359375
    program  14, -88.5

    # With L12 to L15 as VD an instruction becomes template 0 to 3.
    SFPMAD   L13, L12, L0, L13, 0
    SFPSTOCHRND L14, L0, L0, TO_UINT16, 0, 0
    SFPSHFT  L15, L0, 15, IMM
    word     L0, 0x920000e1                 # SFPSWAP L14, L0, MIN_MAX, whose VD is needed as an operand
    SFPCONFIG 0, 0, 0

    sequence 0, TEMPLATE, 0, 0, STORE + 2 * DELAY
    .set SHIFT, TEMPLATE + 3 + 3 * DELAY + LOADED_AS_VB + VIA_L16
    sequence 1, SHIFT, TEMPLATE + 1 + LOADED_AS_VB, TEMPLATE + 2 + 2 * DELAY, STORE + 4 * DELAY + VIA_L16
    SFPCONFIG 8, 0, IMM
.tile
.rept VECTORS, vector                       # raise x to at least -88.5
    SFPLOADMACRO vector % 4, 2 * vector, 0, 0
    SFPNOP
.endr
    SFPNOP
.rept VECTORS, vector
    SFPLOADMACRO 4 + vector % 4, 2 * vector, 0, 0
.endr
.rept 5                                     # until the last store
    SFPNOP
.endr
