# exp x as 2^k times a polynomial. exponential gives L0 = exp L0, using L1 to L4, and is as accurate as Dst is wide.

.if fp32_dest
    # k is the integer nearest x / ln 2, and ln 2 is taken off in two parts.
    .macro exponential
        constant L1, 1.442695
        SFPMUL   L1, L1, L0, ZERO, 0        ; wait
        SFPSTOCHRND L4, L1, L1, TO_INT16, 0, 0
        SFPCAST  L1, L4, 0
        constant L3, -6.93145752e-1
        SFPMAD   L0, L1, L3, L0, 0
        constant L3, -1.42860677e-6
        SFPMAD   L0, L1, L3, L0, 0
        constant L2, 1.37805939e-3
        horner   L2, L0, L3, 8.37312452e-3
        horner   L2, L0, L3, 4.16695364e-2
        horner   L2, L0, L3, 1.66664720e-1
        horner   L2, L0, L3, 4.99999851e-1
        SFPSETSGN L4, L4, 0, IMM
        SFPMAD   L2, L2, L0, ONE, 0
        if_negative L1
            SFPIADD  L4, ZERO, 0, SUBTRACT | NO_FLAG
        end_if
        SFPMAD   L1, L2, L0, ONE, 0

        # Out of range the result is 0 or infinity. Only a NaN is still not finite after 1 is taken from its bits.
        SFPIADD  L0, L2, -1, IMM | NO_FLAG
        SFPMUL   L0, L0, ZERO, ZERO, 0
        SFPEXEXP L2, L1, BIASED
        SFPIADD  L4, L2, 0, NO_FLAG                     # the result's exponent field
        if_positive L4
            SFPADDI  L0, bf16(inf), 0
            SFPIADD  L2, L4, -255, IMM
            SFPSETEXP L4, L1, 0, 0
            SFPMOV   L0, L4, 0
        end_if
    .endm
.else
    # x / ln 2 + 127 in fixed point has the exponent field above a fraction, which a quadratic bends into 2^fraction.
    .macro exponential
        constant L1, 1.442695
        constant L2, 127
        SFPMAD   L0, L0, L1, L2, 0
        constant L1, 0
        SFPSWAP  L1, L0, MIN_MAX            ; wait
        constant L1, 255
        SFPSWAP  L0, L1, MIN_MAX            ; wait
        SFPEXEXP L1, L0, 0
        SFPEXMAN L0, L0, 0
        SFPSHFT  L0, L1, 0, 0
        SFPEXMAN L1, L0, NO_HIDDEN_BIT
        SFPCAST  L1, L1, 0
        constant L2, 4.791750143340323e-15
        horner   L2, L1, L3, 7.839635491371155e-08
        horner   L2, L1, L3, constant_term
        wait
        SFPSETEXP L0, L2, 0, 2                          # from the exponent field of VD
    .endm
.endif
