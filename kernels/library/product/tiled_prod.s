# Each face starts again from 1.0 and runs one vector into the next, so the carry passes through Dst and is truncated.
# After the last face that extra vector lies outside the tile.
.include "builtin:prelude.s"

.rept 4
    constant L0, 1
    .rept VECTORS / 4 + 1
        load     L1
        SFPMUL   L0, L0, L1, ZERO, 0        ; wait
        store    L0
    .endr
    # Back to the row at which the face began, and on by 16.
    TTSETRWC 0, 4, 8, 0, 0, 4
    TTSETRWC 0, 4, 8, 0, 0, 4
.endr
