# A line for |x| up to 1, a quartic up to 5, and then 1. A negative x takes 1 minus that.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    SFPSETSGN L0, L0, 0, IMM                ; pad
    constant L1, 0.229
    horner   L1, L0, L2, 0.5
    difference L2, L0, 1
    if_positive L2
        constant L1, 0.00144462
        horner   L1, L0, L2, -0.01055479
        horner   L1, L0, L2, -0.01203685
        horner   L1, L0, L2, 0.24300185
        horner   L1, L0, L2, 0.50437757
    end_if
    difference L2, L0, 5
    if_not_negative L2
        constant L1, 1
    end_if

    load     L0
    if_negative L0
        SFPMAD   L1, L1, MINUS_ONE, ONE, 0  ; pad
    end_if
    store    L1
.endr
