# x, or `limit` where x is below it.
.include "builtin:prelude.s"

    constant L1, limit
.rept VECTORS
    load     L0
    SFPMAD   L2, L1, MINUS_ONE, L0, 0       ; wait
    if_negative L2
        SFPMOV   L0, L1, 0                  ; pad
    end_if
    store    L0
.endr
