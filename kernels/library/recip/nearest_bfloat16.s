# Wormhole: the nearest bfloat16 in one Newton step.
.include "builtin:prelude.s"
.include "builtin:recip/refined.inc"

.init
    refined_constants 1
.tile
.rept VECTORS
    load     L0
    refined_reciprocal 1, 1
    store    L1
.endr
