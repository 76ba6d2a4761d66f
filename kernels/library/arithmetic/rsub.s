# value - x
.include "builtin:prelude.s"

    constant L1, value
.rept VECTORS
    load     L0
    SFPMAD   L0, L0, MINUS_ONE, L1, 0       ; wait
    store    L0
.endr
