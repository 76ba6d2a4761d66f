# The larger of x and `low`, and then the smaller of that and `high`. The bounds are float32, and the store truncates.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    constant L1, low
    SFPSWAP  L1, L0, MIN_MAX                ; wait
    .if high < inf
        constant L1, high
        SFPSWAP  L0, L1, MIN_MAX            ; wait
    .endif
    store    L0
.endr
