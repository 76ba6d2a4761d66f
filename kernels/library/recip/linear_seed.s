# Three Newton steps, or two in approximate mode. Unless `rounded`, the store truncates.
.include "builtin:prelude.s"
.include "builtin:recip/linear_seed.inc"

.init
    linear_seed_constants
.tile
.rept VECTORS
    load     L0
    reciprocal_magnitude where(approx, 2, 3)
    if_negative L0
        SFPMOV   L1, L1, NEGATE             ; pad
    end_if
    .if rounded && !approx
        store_rounded L1
    .else
        store    L1
    .endif
.endr
