# x / y as x times a four-step reciprocal, with x / x and x / 0 set apart.
.include "builtin:prelude.s"
.include "builtin:recip/linear_seed.inc"

.init
    linear_seed_constants
.tile
.rept VECTORS
    load     L0, 1
    reciprocal_magnitude 4
    SFPMOV   L2, L0, 0
    SFPSETSGN L2, L1, 0, 0
    load     L1
    SFPMUL   L2, L1, L2, ZERO, 0
    SFPMAD   L3, L0, MINUS_ONE, L1, 0       ; wait
    if_zero  L3
        constant L2, 1
    end_if
    if_zero  L0
        constant L3, inf
        SFPMOV   L2, L1, 0
        SFPSETSGN L2, L3, 0, 0
        if_zero  L1
            constant L2, nan
    end_if
    store    L2
.endr
