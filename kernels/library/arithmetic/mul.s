# x * y. A bfloat16 product is rounded to nearest-even, and like the FPU's it is 0 whenever a factor is.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    load     L1, 1
    SFPMUL   L2, L0, L1, ZERO, 0            ; wait
    .if !fp32_dest
        round_to_even L2, L3, L4
        if_not_zero L0
        if_not_zero L1
        otherwise
            constant L2, 0
        end_if
    .endif
    store    L2
.endr
