# 1 / (1 + exp(-x))
.include "builtin:prelude.s"
.include "builtin:recip/refined.inc"

.set constant_term, 1.0017248
.include "builtin:exp/reduced.inc"

.init
    refined_constants
.tile
.rept VECTORS
    load     L0
    SFPMOV   L0, L0, NEGATE
    exponential
    SFPADD   L0, ONE, L0, ONE, 0            ; wait
    refined_reciprocal where(fp32_dest, 2, 1)
    store_rounded L1
.endr
