# An odd function in three straight pieces, plus `offset`. `low`, `middle` and `high` each hold a slope and an intercept
# in SFPLUT's 8-bit floats, for |x| below 1, below 2, and the rest.
.include "builtin:prelude.s"

.init
    SFPLOADI L0, low, 2
    SFPLOADI L1, middle, 2
    SFPLOADI L2, high, 2
.tile
.rept VECTORS
    load     L3
    SFPLUT   L3, KEEP_SIGN                  ; wait
    .if offset
        SFPADDI  L3, bf16(offset), 0        ; wait
    .endif
    store    L3
.endr
