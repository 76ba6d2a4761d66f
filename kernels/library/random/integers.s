# Integer steps that read the same on 19-bit and on 32-bit registers.
.include "builtin:prelude.s"

.set BITS, where(grayskull, 19, 32)

.macro copy out, reg
    SFPMOV   out, reg, 0                    ; pad
.endm

.macro add sum, reg
    SFPIADD  sum, reg, 0, NO_FLAG           ; pad
.endm

# Left, or right if the amount is negative. What Grayskull makes of an amount past 15 is not known.
.macro shift reg, amount
    .if grayskull && amount < -15
        shift    reg, -15
        shift    reg, amount + 15
    .elif amount != 0
        SFPSHFT  reg, reg, amount, IMM      ; pad
    .endif
.endm

.macro literal reg, value
    .if !grayskull
        word     reg, value & 0xffffffff
    .elif value >= -2 ** 15 && value < 2 ** 16
        SFPLOADI reg, value, where(value < 0, 4, 2)
    .else
        literal  reg, value >> 8
        shift    reg, 8
        add_number reg, value & 255, reg
    .endif
.endm

.macro add_number sum, value, scratch
    .if abs(value) >= 2048
        literal  scratch, value
        add      sum, scratch
    .elif value != 0
        SFPIADD  sum, sum, value, IMM | NO_FLAG ; pad
    .endif
.endm
