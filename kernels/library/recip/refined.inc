# The reciprocal that other kernels build on: a seed good to about 7 bits, and Newton steps.
# refined_reciprocal gives L1 = 1 / L0, using L2, L3 and L5.

.if wormhole
    # With `for_bfloat16` the seed is one that a single step, once rounded, makes the nearest bfloat16.
    .macro refined_constants for_bfloat16=0
        program 12, where(for_bfloat16, 0.321334004, 0.32323250)
        program 13, where(for_bfloat16, 1.45141482, 1.45454597)
        program 14, where(for_bfloat16, 2.12008834, 2.12121248)
    .endm

    # The seed is a quadratic in the significand. Inverting the exponent's bits sends 0 to infinity and back.
    .macro refined_reciprocal steps, for_bfloat16=0
        SFPMOV   L1, L0, 0
        SFPSETMAN L1, MINUS_ONE, 0, 0       # in (-2, -1]
        SFPMAD   L2, L12, L1, L13, 0
        SFPNOT   L5, L0
        SFPMAD   L2, L2, L1, L14, 0
        SFPSETMAN L5, L5, 0, IMM
        SFPMULI  L5, bf16(0.5), 0           # the scale
        .rept steps
            SFPMAD   L3, L1, L2, ONE, 0     ; wait
            SFPMAD   L2, L2, L3, L2, 0      ; wait
        .endr
        .if for_bfloat16
            SFPSTOCHRND L2, L2, L2, TO_BF16, 0, 0       # before scaling, which would flush what rounds up to 2^-126
        .endif
        SFPMUL   L2, L2, L5, ZERO, 0
        SFPMOV   L1, L0, 0
        SFPSETSGN L1, L2, 0, 0
    .endm
.else
    .macro refined_constants
        program 12, -2
    .endm

    # For 0 and infinity the seed is already right and the first product is NaN, which is never negative.
    .macro refined_reciprocal steps
        SFPARECIP L1, L0, 0
        .rept steps, step
            SFPMAD   L2, L0, L1, L12, 0
            .if step == 0
                if_negative L2
            .endif
            SFPMUL   L1, L1, L2, ZERO, NEGATE
        .endr
        end_if
    .endm
.endif
