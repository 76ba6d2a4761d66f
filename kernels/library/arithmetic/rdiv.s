# value / x, as value times the reciprocal. For bfloat16 the reciprocal is rounded, and the store truncates the product.
.include "builtin:prelude.s"
.include "builtin:recip/refined.inc"

.init
    refined_constants
.tile
    constant L4, value
.rept VECTORS
    load     L0
    refined_reciprocal where(fp32_dest, 2, 1)
    .if !fp32_dest
        SFPSTOCHRND L1, L1, L1, TO_BF16, 0, 0
    .endif
    SFPMUL   L1, L1, L4, ZERO, 0            ; wait
    store    L1
.endr
