# x + y, or x - y if `subtract`. A bfloat16 sum is rounded to nearest-even.
.include "builtin:prelude.s"
.include "builtin:convert/integer_formats.inc"

.rept VECTORS
    .if integer
        load     L0, 0, LOADED_INTEGER
        load     L1, 1, LOADED_INTEGER
        SFPIADD  L1, L0, 0, NO_FLAG | where(subtract, SUBTRACT, 0)
        store    L1, STORED_INTEGER
    .else
        load     L0
        load     L1, 1
        SFPMAD   L1, L1, ONE + subtract, L0, 0          ; wait      # MINUS_ONE follows ONE
        .if dtype == bfloat16 && !fp32_dest
            round_to_even L1, L2, L3
        .endif
        store    L1
    .endif
.endr
