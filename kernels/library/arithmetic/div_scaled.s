# float32 x / y. Only the significands are divided, so nothing on the way underflows.
.include "builtin:prelude.s"
.include "builtin:recip/refined.inc"

# Keeps the lanes in which reg is a normal number, and leaves its biased exponent in `exponent`.
.macro if_normal reg, exponent, scratch
    if_finite reg, scratch
    SFPEXEXP exponent, reg, BIASED
    if_not_zero exponent
.endm

.init
    refined_constants
.tile
.rept VECTORS
    load     L4
    load     L6, 1
    SFPSETEXP L0, L6, 127, IMM
    SFPSETEXP L7, L4, 127, IMM
    refined_reciprocal 1
    SFPMUL   L2, L7, L1, ZERO, 0
    SFPMOV   L0, L0, NEGATE
    SFPMAD   L3, L2, L0, L7, 0              ; wait
    SFPMAD   L2, L3, L1, L2, 0              # the quotient, corrected by its residual

    # If an operand is not normal, all that matters of 1 / y is its sign and whether it is 0 or infinite.
    SFPSETMAN L0, L6, 0, IMM
    constant L1, inf
    SFPXOR   L0, L1
    SFPMUL   L7, L4, L0, ZERO, 0
    SFPSETSGN L0, L6, 0, IMM
    SFPIADD  L0, L1, 0, SUBTRACT            # where y is a NaN
        SFPMOV   L7, L6, 0
    end_if

    if_normal L4, L0, L3
    if_normal L6, L1, L3
        # The result's exponent is shared between two factors, whose product overflows or underflows as it should.
        SFPIADD  L1, L0, 0, SUBTRACT | NO_FLAG
        SFPEXEXP L0, L2, BIASED
        SFPIADD  L1, L0, 0, NO_FLAG
        SFPIADD  L1, L1, 127, IMM | NO_FLAG
        SFPMOV   L0, L1, 0
        SFPSHFT  L0, L0, -1, IMM
        SFPMOV   L3, L0, 0
        SFPIADD  L3, L1, 0, SUBTRACT | NO_FLAG
        SFPSETEXP L0, L2, 0, 0
        SFPSETEXP L3, ONE, 0, 0
        SFPMUL   L7, L0, L3, ZERO, 0
    end_if
    store    L7
.endr
