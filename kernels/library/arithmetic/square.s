.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    SFPMUL   L0, L0, L0, ZERO, 0            ; wait
    .if rounded
        round_to_even L0, L1, L2
    .endif
    store    L0
.endr
