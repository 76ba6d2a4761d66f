# log(x / (1 - x)), after clamping x to [low, high] if `clamped`.
# The division and the logarithm both need L12 to L14, so each has a pass over the tile.
.include "builtin:prelude.s"
.include "builtin:arithmetic/div.inc"
.include "builtin:log/reduced.inc"

    refined_constants
.rept VECTORS
    load     L4
    .if clamped
        constant L0, low
        SFPSWAP  L0, L4, MIN_MAX            ; wait
        constant L0, high
        SFPSWAP  L4, L0, MIN_MAX            ; wait
    .endif
    SFPMAD   L0, L4, MINUS_ONE, ONE, 0      ; wait
    .if !fp32_dest
        round_to_even L0, L1, L2
        word     L1, 0xffff0000
        SFPAND   L0, L1
    .endif
    divide
    store    L2
.endr

    TTSETRWC 0, 0, 0, 0, 0, 4               # back to the first vector
    log_constants
.rept VECTORS
    load     L0
    logarithm
    store_rounded L2
.endr
