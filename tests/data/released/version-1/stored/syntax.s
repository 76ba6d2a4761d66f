# |1.5 x + 0.25| + 1, by way of most of the syntax.
.include "macros.s"
.include "builtin:prelude.s"
    .text
    .globl kernel
.if grayskull
    .error "this needs Wormhole or Blackhole"
.elif blackhole
    .set GAP, 1
.else
    .equ GAP, 2
.endif
.set GAIN, L1
STEP = 1 << 1

.init
kernel:
    SFPLOADI GAIN, bf16(0x1.8p0), 0     // a hex float
    load_float L0 + 2, 2**-2
    load_float l3
.tile
    .gap GAP
.rept 32, i
    sfpload  L0, 0, 0, 0                /* any letter case */
    SFPMAD   L0, L0, GAIN, L2, 0        ; SFPNOP
    SFPSETCC L0, 0, 0
    SFPMOV   L0, L0, NEGATE
    SFPENCC  3, 10
    SFPADD   L0, L10, L0, L3, 0
    .if i % 2 == 0
        .ttinsn 0x8f000000
    .else
        .word 0x3c000002
    .endif
    SFPSTORE 0, L0, 0, 0
    INCRWC   0, STEP, 0, 0
.endr
    ret
