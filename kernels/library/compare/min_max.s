# The larger of two tiles, or the smaller. SFPSWAP ranks a NaN beyond the infinity of its sign.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    load     L1, 1
    SFPSWAP  L0, L1, MIN_MAX                ; wait
    store    L0 + larger
.endr
