# x times two Newton steps towards 1 / sqrt x, from a seed made by halving the bits.
# Approximate mode only averages the bits of x with those of 1. Neither looks at the sign.
.include "builtin:prelude.s"

.set MINUS_HALF, L9                         # built in on Grayskull
.set PLUS_HALF, 1                           # Grayskull's SFPMAD can add it for free

.rept VECTORS
    load     L0
    .if approx
        constant L1, 1
        SFPIADD  L0, L1, 0, NO_FLAG         ; pad
        SFPSHFT  L0, L0, -1, IMM            ; pad
    .else
        SFPMOV   L1, L0, 0                  ; pad
        SFPSHFT  L1, L1, -1, IMM            ; pad
        SFPLOADI L2, 0x5f37, 0
        SFPIADD  L1, L2, 0, SUBTRACT | NO_FLAG ; pad
        .if grayskull
            .rept 2
                SFPMUL   L2, L1, L1, ZERO, 0            ; wait
                SFPMUL   L2, L2, L0, ZERO, 0            ; wait
                SFPMAD   L2, L2, MINUS_HALF, ONE, PLUS_HALF ; wait
                SFPMUL   L1, L2, L1, ZERO, 0            ; wait
            .endr
            SFPMUL   L0, L1, L0, ZERO, 0                ; wait
        .else
            constant L3, -0.5
            SFPMUL   L3, L0, L3, ZERO, 0
            .rept 2
                SFPMUL   L2, L1, L1, ZERO, 0            ; wait
                SFPMUL   L2, L2, L3, ZERO, 0            ; wait
                SFPADDI  L2, bf16(1.5), 0               ; wait
                SFPMUL   L1, L2, L1, ZERO, 0            ; wait
            .endr
            if_not_zero L0
                SFPMUL   L0, L1, L0, ZERO, 0
            end_if
        .endif
    .endif
    store    L0
.endr
