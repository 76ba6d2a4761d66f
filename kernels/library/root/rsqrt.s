# `steps` Newton steps from 1, or from 1 / x above 1. A step grows the estimate by half at most, so far from 1 it
# never arrives.
.include "builtin:prelude.s"
.include "builtin:recip/linear_seed.inc"

.init
    linear_seed_constants
.tile
.rept VECTORS
    load     L0
    reciprocal_magnitude 3
    difference L2, L0, 1
    .if grayskull
        if_negative L2
    .else
        if_positive L2
        otherwise
    .endif
        constant L1, 1
    end_if

    constant L3, 0.5
    SFPMUL   L0, L0, L3, ZERO, 0            ; pad
    constant L3, 1.5
    .rept steps
        SFPMUL   L2, L0, L1, ZERO, 0        ; wait
        SFPMUL   L2, L2, L1, ZERO, 0        ; wait
        SFPMAD   L2, L2, MINUS_ONE, L3, 0   ; wait
        SFPMUL   L1, L1, L2, ZERO, 0        ; wait
    .endr

    load     L0
    if_zero  L0
        constant L1, inf
    end_if
    store    L1
.endr
