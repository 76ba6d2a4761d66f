.include "builtin:prelude.s"
.include "builtin:arithmetic/div.inc"

.init
    refined_constants
.tile
.rept VECTORS
    load     L4
    load     L0, 1
    divide
    .if tests_zero
        constant L1, inf
        if_zero  L0
            SFPSETSGN L4, L1, 0, 0          # over +0 even a NaN takes the sign of x
            SFPMOV   L2, L4, 0
        end_if
    .endif
    store    L2
.endr
