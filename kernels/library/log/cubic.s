# log x, or log(1 + x) if `plus_one`, as a cubic in the significand plus the exponent times ln 2.
# Only 0 is set apart: a negative input, an infinity or a NaN gives an ordinary number.
.include "builtin:prelude.s"

.init
    program  12, 0.692871
    program  13, 0.1058
    program  14, -0.7166
.tile
.rept VECTORS
    load     L0
    .if plus_one
        SFPADD   L0, ONE, L0, ONE, 0        ; wait
    .endif
    SFPSETEXP L1, L0, 127, IMM
    SFPMAD   L2, L1, L13, L14, 0
    horner   L2, L1, L3, 2.0871
    horner   L2, L1, L3, -1.4753

    SFPEXEXP L1, L0, FLAG_NEGATIVE          # SFPCAST takes a sign and a magnitude
        SFPABS   L1, L1, 0
        SFPSETSGN L1, L1, 1, IMM
    end_if
    SFPCAST  L1, L1, 0
    SFPMAD   L2, L1, L12, L2, 0

    if_zero  L0
        constant L2, -inf
    end_if
    store    L2
.endr
