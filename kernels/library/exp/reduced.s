.include "builtin:prelude.s"

.set constant_term, 1.001953125             # this kernel holds it as an fp16 immediate
.include "builtin:exp/reduced.inc"

.rept VECTORS
    load     L0
    exponential
    store_rounded L0
.endr
