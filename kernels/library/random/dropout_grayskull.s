# x * scale, or +0 where 18 random bits are below p * 2^18.
.include "counter.s"

.rept VECTORS
    generate
    shift    L0, -1
    literal  L2, floor(p * 2 ** 18 + 0.5)
    load     L1
    SFPMULI  L1, bf16(to_bfloat16(scale)), 0 ; pad
    SFPIADD  L2, L0, 0, SUBTRACT            ; pad 3
        literal  L1, 0
    end_if
    store    L1
.endr
