# The larger of x and `limit`, or the smaller. The limit is float32, and the store truncates.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    constant L1, limit
    SFPSWAP  L0, L1, MIN_MAX                ; wait
    store    L0 + larger
.endr
