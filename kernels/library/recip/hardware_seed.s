# Blackhole: SFPARECIP gives 7 bits, and approximate mode stops there.
# tt-metal overlaps these steps with load macros. In order they give the same values, in more cycles.
.include "builtin:prelude.s"

.if !approx && !fp32_dest
    word     L3, 0x8000
.endif
.rept VECTORS
    load     L0
    SFPARECIP L1, L0, 0
    .if !approx && fp32_dest
        SFPMAD   L2, L0, L1, ONE, NEGATE                # e, the seed's relative error
        SFPMAD   L3, L2, L2, L2, 0
        SFPMAD   L3, L3, L2, L2, 0          ; wait      # e + e^2 + e^3
        SFPSWAP  L3, ONE, MIN_MAX                       # a NaN becomes 1
        SFPMAD   L1, L3, L1, L1, 0                      # from |x| = 2^119 the correction underflows
    .elif !approx
        # Halfway to the next bfloat16, the error's sign carries into the last place or does not.
        SFPOR    L1, L3
        SFPMAD   L2, L0, L1, MINUS_ONE, 0   ; wait
        SFPSHFT  L2, L2, -16, IMM
        SFPIADD  L1, L2, 0, NO_FLAG
    .endif
    store    L1
.endr
