# Wormhole: one Newton step for bfloat16 or approximate mode, and two for float32.
.include "builtin:prelude.s"
.include "builtin:recip/refined.inc"

.init
    refined_constants
.tile
.rept VECTORS
    load     L0
    refined_reciprocal where(fp32_dest && !approx, 2, 1)
    .if approx
        store    L1
    .else
        store_rounded L1
    .endif
.endr
