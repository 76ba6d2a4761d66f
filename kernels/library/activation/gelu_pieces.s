# x times the normal distribution function: a quartic for |x| below 2.5, then a line, capped at 1.
# A negative x takes 1 minus that.
.include "builtin:prelude.s"

.rept VECTORS
    load     L3
    SFPSETSGN L0, L3, 0, IMM                ; pad
    constant L1, 0.44656975
    horner   L1, L0, L2, 0.58216001
    difference L2, L0, 2.5
    if_negative L2
        constant L1, 0.0122792
        horner   L1, L0, L2, -0.05281024
        horner   L1, L0, L2, -0.03048313
        horner   L1, L0, L2, 0.41314081
        horner   L1, L0, L2, 0.49866379
    end_if
    difference L2, L1, 1
    if_positive L2
        constant L1, 1
    end_if

    if_negative L3
        SFPMAD   L1, L1, MINUS_ONE, ONE, 0  ; pad
    end_if
    SFPMUL   L1, L1, L3, ZERO, 0            ; wait
    store    L1
.endr
