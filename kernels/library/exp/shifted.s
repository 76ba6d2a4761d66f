# Approximate mode. Adding 192 puts x / ln 2 in fixed point, and a shift moves its whole part into the exponent.
.include "builtin:prelude.s"

.set LOG2_E, L7                             # built in on Grayskull
.if !grayskull
    .set LOG2_E, L12
    .init
        program  12, 1.442695
    .tile
.endif

.rept VECTORS
    load     L0
    constant L1, 192
    SFPMAD   L1, L0, LOG2_E, L1, 0          ; pad
    SFPLOADI L2, 0xbd3f, 0                              # as an integer, trades the 192 for the exponent's bias
    SFPIADD  L1, L2, 0, NO_FLAG             ; pad
    SFPSHFT  L1, L1, 7, IMM                 ; pad

    difference L2, L0, -42
    if_negative L2
        constant L1, 0
    end_if
    difference L2, L0, 89
    if_not_negative L2
        constant L1, inf
    end_if
    store    L1
.endr
