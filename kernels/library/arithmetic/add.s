# x + y, or x - y if `subtract`, of float32 or integer tiles.
.include "builtin:prelude.s"

.set FORMAT, where(dtype == uint16, UINT16, INT32)

.rept VECTORS
    .if dtype == float32
        load     L0
        load     L1, 1
        SFPMAD   L1, L1, ONE + subtract, L0, 0          ; wait      # MINUS_ONE follows ONE
        store    L1
    .else
        load     L0, 0, FORMAT
        load     L1, 1, FORMAT
        SFPIADD  L1, L0, 0, NO_FLAG | where(subtract, SUBTRACT, 0)
        store    L1, FORMAT
    .endif
.endr
