# base + scale * u, where u is the low 31 bits of a draw that was salted with its lane and scrambled.
.include "hardware.s"

# Wormhole shifts one register into another only by an amount that is in a third.
.if wormhole
    .init
        word     L5, -16 & 0xffffffff
        word     L0, 10                     ; SFPCONFIG 12, 0, 0
        word     L0, -6 & 0xffffffff        ; SFPCONFIG 13, 0, 0
        word     L0, 13                     ; SFPCONFIG 14, 0, 0
    .tile
.endif

.macro xor_shifted reg, amount
    .if blackhole
        SFPSHFT  L1, reg, amount, IMM | 4
    .else
        SFPMOV   L1, reg, 0
        SFPSHFT  L1, L1, amount, IMM
    .endif
    SFPXOR   reg, L1
.endm

.macro scramble
    .if blackhole
        xor_shifted L0, -8
        xor_shifted L0, -16
        SFPMUL24 L2, L0, L8, 0              # the fraction of L8 is 0x56594b
        SFPSETMAN L2, L0, 0, 0
        xor_shifted L2, 8
        xor_shifted L2, -14
        SFPCAST  L0, L2, 0
    .else
        SFPSHFT2 L1, L5, L0, 5              ; SFPXOR  L0, L1
        SFPSHFT2 L1, L12, L0, 5             ; SFPIADD L0, L1, 0, NO_FLAG
        SFPSHFT2 L1, L13, L0, 5             ; SFPXOR  L0, L1
        SFPSHFT2 L1, L14, L0, 5             ; SFPIADD L0, L1, 0, NO_FLAG
        SFPSHFT2 L1, L5, L0, 5              ; SFPXOR  L0, L1
        SFPCAST  L0, L0, 0
    .endif
.endm

# 2^-31 goes into the scale unless that would make it a denormal.
.set folded, scale >= 2 ** -95

.rept 4
    constant L6, base
    constant L7, where(folded, scale * 2 ** -31, scale)
    SFPIADD  L4, L15, where(blackhole, 407, -151), IMM | NO_FLAG
    xor_shifted L4, where(blackhole, 14, 20)
    xor_shifted L4, where(blackhole, 6, 5)
    .rept 8
        draw     L0
        SFPIADD  L0, L4, 0, NO_FLAG
        scramble
        SFPABS   L0, L0, FLOAT
        .if !folded
            SFPMULI  L0, bf16(2 ** -31), 0  ; wait
        .endif
        SFPMAD   L0, L0, L7, L6, 0          ; wait
        store    L0
    .endr
    draw     L0                             # a face takes a ninth draw, and drops it
.endr
