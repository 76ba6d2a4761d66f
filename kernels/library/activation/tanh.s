# For bfloat16, a polynomial in |x|, capped at 1. For float32, t / (t + 1) with t = expm1(2 |x|) / 2.
.include "builtin:prelude.s"

.macro polynomial_tanh
    SFPABS   L1, L0, FLOAT
    SFPMAD   L2, L12, L1, L13, 0            ; wait
    SFPMAD   L2, L2, L1, L14, 0
    horner   L2, L1, L3, -0.4890659749507904
    horner   L2, L1, L3, 3.0897438526153564e-2
    horner   L2, L1, L3, 0.999004364013671875
    wait
    SFPMUL   L2, L2, L1, ZERO, 0            ; wait
    SFPSWAP  L2, ONE, MIN_MAX               ; wait
.endm

.macro rational_tanh
    SFPMUL   L1, L0, L12, ZERO, 0
    SFPADD   L5, ONE, L0, L0, 0
    SFPSTOCHRND L6, L1, L1, TO_UINT8, 0, 0              # k, the integer nearest 2 |x| / ln 2
    SFPCAST  L1, L6, 0
    SFPSETSGN L5, L5, 0, IMM
    SFPMAD   L1, L1, L13, L5, 0                         # f = 2 |x| - k ln 2
    constant L2, 1.974105835e-04
    horner   L2, L1, L3, 1.393318176e-3
    horner   L2, L1, L3, 8.331298828e-3
    horner   L2, L1, L3, 4.166680202e-2
    SFPMUL   L4, L1, L1, ZERO, 0
    SFPMAD   L2, L2, L1, L14, 0
    horner   L2, L1, L3, 0.5
    SFPIADD  L7, L6, 126, IMM | NO_FLAG
    SFPMAD   L1, L2, L4, L1, 0                          # expm1 f
    SFPSETEXP L7, ZERO, 0, 0                            # 2^(k - 1)
    SFPMAD   L3, L3, MINUS_ONE, L7, 0
    SFPIADD  L5, L5, -1, IMM | NO_FLAG                  # finite unless x is a NaN
    SFPMAD   L1, L1, L7, L3, 0                          # t
    SFPMAD   L2, L5, ZERO, ONE, 0                       # the result once it has saturated
    SFPADD   L4, ONE, L1, ONE, 0                        # t + 1

    SFPIADD  L6, L6, -61, IMM
        # L5 starts near 1 / (t + 1), and L3 is its relative correction.
        .if blackhole
            SFPARECIP L5, L4, 0
            SFPMOV   L4, L4, NEGATE
            SFPMAD   L3, L4, L5, ONE, 0
        .else
            word     L3, 0x7ef30000
            SFPMOV   L5, L4, 0
            SFPIADD  L5, L3, 0, SUBTRACT | NO_FLAG
            SFPMOV   L4, L4, NEGATE
            SFPMAD   L3, L4, L5, ONE, 0     ; wait
            SFPMAD   L3, L3, L3, L3, 0
        .endif
        SFPMOV   L2, L0, 0                              # below 2^-12, tanh x rounds to x
        SFPMAD   L5, L5, L3, L5, 0
        SFPEXEXP L6, L0, 0
        SFPMUL   L7, L1, L5, ZERO, 0
        SFPIADD  L6, L6, 12, IMM | INVERT_FLAG
        SFPMAD   L3, L4, L7, L1, 0          ; wait      # the quotient's residual
        SFPMAD   L2, L3, L5, L7, 0
    end_if
.endm

.init
    program  12, where(fp32_dest, 2 * to_float32(1.442695), 5.876733921468258e-3)
    program  13, where(fp32_dest, -0.6931471805599453, -6.6649019718170166e-2)
    program  14, where(fp32_dest, 1.666667163e-1, 0.28191763162612915)
.tile
.rept VECTORS
    load     L0
    .if fp32_dest
        rational_tanh
    .else
        polynomial_tanh
    .endif
    SFPSETSGN L0, L2, 0, 0
    store_rounded L0
.endr
