# x * scale, or +0 where the low 31 bits of a draw are not above p * (2^31 - 1).
.include "hardware.s"

.rept 4
    constant L6, scale
    word     L7, trunc(to_float32(p) * (2 ** 31 - 1))
    .rept 8
        load     L0
        draw     L1
        SFPMUL   L0, L0, L6, ZERO, 0
        SFPSETSGN L1, L1, 0, IMM
        SFPIADD  L1, L7, 0, SUBTRACT | INVERT_FLAG
            word     L0, 0
        end_if
        store    L0
    .endr
.endr
