# x + y, or x - y if `subtract`, of float32 or 32-bit integer tiles.
.include "builtin:prelude.s"

.rept VECTORS
    .if dtype == float32
        load     L0
        load     L1, 1
        SFPMAD   L1, L1, ONE + subtract, L0, 0          ; wait      # MINUS_ONE follows ONE
        store    L1
    .else
        load     L0, 0, INT32
        load     L1, 1, INT32
        SFPIADD  L1, L0, 0, NO_FLAG | where(subtract, SUBTRACT, 0)
        store    L1, INT32
    .endif
.endr
