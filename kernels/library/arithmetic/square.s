.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    SFPMUL   L0, L0, L0, ZERO, 0            ; wait
    store    L0
.endr
