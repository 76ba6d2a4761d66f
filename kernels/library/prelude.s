# Names and macros that the library's kernels share.

.if grayskull
    .set VECTORS, 16                # in a tile
    .set ZERO, L4
.else
    .set VECTORS, 32
    .set ZERO, L9
.endif
.set ONE, L10
.set MINUS_ONE, L11

# Modifiers.
.set IMM, 1                         # the operand is the immediate, not a register
.set NEGATE, 1                      # SFPMOV; on Blackhole also the product of SFPMAD
.set FLOAT, 1                       # SFPABS
.set BIASED, 1                      # SFPEXEXP
.set NO_HIDDEN_BIT, 1               # SFPEXMAN
.set MIN_MAX, 1                     # SFPSWAP leaves the minimum in VD and the maximum in VC
.set SUBTRACT, 2                    # SFPIADD gives VC - VD
.set NO_FLAG, 4                     # SFPIADD otherwise keeps only the lanes whose result is negative
.set FLAG_NEGATIVE, 2               # SFPEXEXP keeps only the lanes whose result is negative
.set INVERT_FLAG, 8                 # SFPIADD and SFPEXEXP keep the other lanes instead
.set KEEP_SIGN, 4                   # SFPLUT gives its result the sign of its input
.set TO_BF16, 1                     # SFPSTOCHRND; to an integer it saturates
.set TO_UINT8, 2
.set TO_UINT16, 6
.set TO_INT16, 7

# What SFPLOAD and SFPSTORE take Dst to hold. By default it is a float of Dst's width.
.set INT32, 4
.set UINT16, 6
.set SIGN_MAGNITUDE, 12             # on Wormhole, turns that form into two's complement or back; -2^31 becomes 0

# Grayskull has no interlock, and its compiler pads every result whether or not the next instruction reads it.
.macro pad cycles=2
    .if grayskull
        .rept cycles
            TTNOP
        .endr
    .endif
.endm

# After a two-cycle instruction whose result the next one reads.
.macro wait
    .if grayskull
        pad
    .else
        SFPNOP
    .endif
.endm

.macro load reg, tile=0, format=0
    .if grayskull
        SFPLOAD reg, 64 * tile, format
    .else
        SFPLOAD reg, 64 * tile, format, 0
    .endif
.endm

# Stores the result, which a 16-bit Dst truncates, and moves on to the next vector.
.macro store reg, format=0
    .if grayskull
        SFPSTORE 0, reg, format
    .else
        SFPSTORE 0, reg, format, 0
    .endif
    TTINCRWC 0, 64 / VECTORS, 0, 0
.endm

# Rounds to nearest first, with ties away from zero. That also makes a NaN an infinity.
.macro store_rounded reg
    .if !fp32_dest
        SFPSTOCHRND reg, reg, reg, TO_BF16, 0, 0
    .endif
    store reg
.endm

# The rounding unit cannot break ties to even, so this takes integer arithmetic. The low half is left to the store.
.macro round_to_even reg, scratch, other
    SFPMOV   scratch, reg, 0
    SFPSHFT  scratch, scratch, -16, IMM
    word     other, 1
    SFPAND   scratch, other
    SFPIADD  reg, scratch, 0, NO_FLAG
    word     other, 0x7fff
    SFPIADD  reg, other, 0, NO_FLAG
.endm

.macro word reg, bits
    .if hi16(bits) == 0
        SFPLOADI reg, bits, 2
    .else
        SFPLOADI reg, hi16(bits), 0
        .if lo16(bits) != 0
            SFPLOADI reg, lo16(bits), 10
        .endif
    .endif
.endm

# On Grayskull a float literal is truncated to bfloat16.
.macro constant reg, value
    .if grayskull
        SFPLOADI reg, bf16(value), 0
    .else
        word reg, f32(value)
    .endif
.endm

# Programs L12, L13 or L14, through L0.
.macro program index, value
    constant L0, value
    SFPCONFIG index, 0, 0
.endm

# sum = sum * x + coefficient.
.macro horner sum, x, scratch, coefficient
    constant scratch, coefficient
    SFPMAD   sum, sum, x, scratch, 0        ; pad
.endm

# The tests read bits: -0 is negative, and is not zero. Each narrows the lanes that the one before left.
.macro if_negative reg
    SFPSETCC reg, 0, 0                      ; pad 1
.endm

.macro if_not_zero reg
    SFPSETCC reg, 0, 2                      ; pad 1
.endm

.macro if_not_negative reg
    SFPSETCC reg, 0, 4                      ; pad 1
.endm

.macro if_zero reg
    SFPSETCC reg, 0, 6                      ; pad 1
.endm

.macro if_positive reg
    if_not_negative reg
    if_not_zero reg
.endm

# Keeps the lanes in which reg is finite, or those in which it is not.
.macro if_finite reg, scratch, finite=1
    SFPEXEXP scratch, reg, BIASED
    SFPIADD  scratch, scratch, -255, IMM | where(finite, 0, INVERT_FLAG)
.endm

.macro otherwise
    SFPCOMPC                                ; pad 1
.endm

.macro end_if
    SFPENCC  3, 10                          ; pad 1
.endm

# Floats are compared by the sign of their difference.
.macro difference out, reg, value
    constant out, -value
    SFPADD   out, ONE, reg, out, 0          ; wait
.endm
