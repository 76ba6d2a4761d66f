.include "builtin:prelude.s"
.include "builtin:arithmetic/div.inc"

.init
    refined_constants
.tile
.rept VECTORS
    load     L4
    load     L0, 1
    divide
    store    L2
.endr
