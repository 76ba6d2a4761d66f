# base + scale * u, where the low 23 bits of a draw are the fraction of u + 1.
.include "hardware.s"

.rept 4
    constant L6, base
    constant L7, scale
    .rept 8
        draw     L0
        SFPSETEXP L0, L0, 127, IMM
        SFPABS   L0, L0, FLOAT
        SFPADDI  L0, bf16(-1), 0            ; wait
        SFPMAD   L0, L0, L7, L6, 0          ; wait
        store    L0
    .endr
.endr
