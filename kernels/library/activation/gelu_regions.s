# For a 16-bit Dst: x times the normal distribution function, which is 0, a tail, an odd polynomial or 1.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    SFPMUL   L1, L0, L0, ZERO, 0

    # The tail is exp(-x^2 / 2), made as in exp/reduced.inc, times a cubic.
    constant L2, -0.72134752044
    constant L3, 127
    SFPMAD   L2, L1, L2, L3, 0              ; wait
    SFPEXEXP L3, L2, 0
    SFPEXMAN L2, L2, 0
    SFPSHFT  L2, L3, 0, 0
    SFPEXMAN L5, L2, NO_HIDDEN_BIT
    SFPCAST  L5, L5, 0
    constant L4, 4.791750143340323e-15
    horner   L4, L5, L3, 7.839635491371155e-08
    horner   L4, L5, L3, 1.0017248
    constant L5, 7.5950479368e-04
    SFPSETEXP L2, L4, 0, 2
    horner   L5, L0, L3, 1.3809983619e-02
    horner   L5, L0, L3, 9.5413386822e-02
    horner   L5, L0, L3, 3.0369991064e-01
    horner   L2, L5, L3, 0.375              # rounds it to a multiple of 2^-25, as PyTorch's float32 does
    constant L4, 7.9821413868e-08
    SFPADDI  L2, bf16(-0.375), 0

    horner   L4, L1, L3, -3.8082057209e-06
    horner   L4, L1, L3, 8.1812159812e-05
    horner   L4, L1, L3, -1.0717806322e-03
    horner   L4, L1, L3, 9.7720050615e-03
    horner   L4, L1, L3, -6.6361041488e-02
    horner   L4, L1, L3, 3.9894227818e-01
    horner   L4, L0, L3, 0.5

    difference L3, L0, -3.125
    if_not_negative L3
        SFPMOV   L2, L4, 0
    end_if
    SFPMUL   L2, L0, L2, ZERO, 0
    difference L3, L0, 2.78125
    if_not_negative L3
        SFPMOV   L2, L0, 0
    end_if
    SFPSETSGN L4, L0, 0, IMM
    constant L3, 5.54259443
    if_negative L0
    SFPIADD  L3, L4, 0, SUBTRACT | INVERT_FLAG          # by the bits, so a negative NaN gives 0 too
        constant L2, 0
    end_if
    store_rounded L2
.endr
