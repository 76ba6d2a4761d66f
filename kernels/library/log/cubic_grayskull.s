# log x as a cubic in the significand plus the exponent times ln 2.
# Grayskull has no SFPCAST, so the exponent is made a float by hand. It also takes the sign of a negative input.
.include "builtin:prelude.s"

.set LN2, L5

# A coefficient is an fp16 immediate. SFPI rounds it to nearest, so half a last place is added before truncating.
.macro coefficient reg, value
    SFPLOADI reg, fp16(from_bits(f32(value) + 0x1000)), 1
.endm

.rept VECTORS
    load     L0
    SFPSETEXP L1, L0, 127, IMM              ; pad
    coefficient L2, 0.1058
    coefficient L3, -0.7122
    SFPMAD   L2, L2, L1, L3, 0              ; pad
    coefficient L3, 2.0869
    SFPMAD   L2, L2, L1, L3, 0              ; pad
    coefficient L3, -1.4753
    SFPMAD   L2, L2, L1, L3, 0              ; pad

    SFPEXEXP L1, L0, FLAG_NEGATIVE          ; pad 3
        SFPABS   L1, L1, 0                  ; pad
        SFPSETSGN L0, L0, 1, IMM            ; pad
    end_if
    if_not_zero L1
        SFPLZ    L3, L1, 0                  ; pad
        SFPIADD  L3, L3, 1, IMM | NO_FLAG   ; pad
        SFPSHFT  L1, L3, 0, 0               ; pad       # the leading one falls off the top
        SFPSETMAN L1, L0, 0, 0              ; pad       # which reads the top bits of VD
        SFPNOT   L3, L3                     ; pad
        SFPIADD  L3, L3, 127 + 20, IMM | NO_FLAG ; pad  # 127 + 18 - leading zeros
        SFPSETEXP L3, L1, 0, 0              ; pad
        SFPMAD   L2, L3, LN2, L2, 0         ; pad
    end_if

    load     L0
    if_zero  L0
        constant L2, -inf
    end_if
    store    L2
.endr
