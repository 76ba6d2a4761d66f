# sqrt x, or 1 / sqrt x if `inverse`, by the method of Kokosinski, Gepner, Moroz and others (Numerical Algorithms,
# 2024): a seed made by halving the bits, a tuned step, and unless in approximate mode a Newton step.
.include "builtin:prelude.s"

.if inverse
    .set estimate, L1
    .set at_ends, L6
.else
    .set estimate, L2
    .set at_ends, L0
.endif

.init
    program  12, from_bits(where(approx, 0x5f0b3892, 0x5f1110a0))
    program  13, where(approx, 1.89099014875, 2.2825186)
    program  14, 2.2533049
.tile
.rept VECTORS
    load     L0
    SFPMOV   L1, L0, 0
    SFPSHFT  L1, L1, -1, IMM
    SFPIADD  L1, L12, 0, SUBTRACT | NO_FLAG             # y, near 1 / sqrt x
    SFPMUL   L2, L0, L1, ZERO, 0                        # x y, near sqrt x
    SFPMOV   L3, L1, NEGATE
    .if approx
        SFPMAD   L3, L3, L2, L13, 0
    .else
        SFPMUL   L3, L3, L2, ZERO, 0        ; wait
        SFPADD   L2, ONE, L14, L3, 0        ; wait
        SFPMAD   L2, L3, L2, L13, 0         ; wait
        SFPMUL   L1, L1, L2, ZERO, 0        ; wait
        SFPMUL   L2, L0, L1, ZERO, 0
        SFPMOV   L3, L1, NEGATE
        SFPMAD   L3, L3, L2, ONE, 0                     # 1 - x y y
        constant L4, 0.5
        SFPMUL   L4, L4, estimate, ZERO, 0
    .endif

    constant L5, inf
    SFPMOV   L6, L0, 0
    SFPIADD  L6, L5, 0, SUBTRACT | NO_FLAG              # swaps 0 and infinity
    .if inverse
        if_not_zero L6
    .else
        if_positive L6
    .endif
    if_not_zero L0
        .if approx
            SFPMUL   estimate, estimate, L3, ZERO, 0
        .else
            SFPMAD   estimate, L3, L4, estimate, 0
        .endif
    otherwise
        SFPMOV   estimate, at_ends, 0
    end_if
    if_negative L0
        constant estimate, nan
    end_if
    .if signed_zero
        SFPSETSGN L5, L0, 0, IMM
        if_zero  L5
            SFPMOV   estimate, at_ends, 0
        end_if
    .endif
    store_rounded estimate
.endr
