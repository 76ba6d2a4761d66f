# x = 2^k (1 + m), with m in [-0.25, 0.5). Then log x = k ln 2 + m + m^2 p(m).

.macro log_constants
    program  12, 0.693147182 * 2 ** -23
    program  13, where(fp32_dest, -0x1.00001ap-2, 0x1.744p-2)
    program  14, where(fp32_dest, 0x1.555572p-2, -0x1.008p-1)
.endm

# L2 = k ln 2 + log(1 + m), from k 2^23 in L1 and m in L4. An idle slot also gives L3 = L0 / 2.
.macro recombine
    .if fp32_dest
        constant L2, -0x1.92cp-5
        horner   L2, L4, L3, 0x1.b84p-4
        horner   L2, L4, L3, -0x1.0c4p-3
        horner   L2, L4, L3, 0x1.274p-3
        horner   L2, L4, L3, -0x1.55p-3
        horner   L2, L4, L3, 0x1.998p-3
        wait
    .else
        constant L2, -0.25
    .endif
    SFPMAD   L2, L2, L4, L13, 0
    SFPABS   L3, L1, 0
    SFPMAD   L2, L2, L4, L14, 0
    SFPSETSGN L1, L3, 0, 0
    .if fp32_dest
        horner   L2, L4, L3, -0.5
    .endif
    SFPMUL   L3, L4, L4, ZERO, 0
    SFPCAST  L1, L1, 0
    SFPMAD   L2, L2, L3, L4, 0
    SFPDIVP2 L3, L0, -1, 1                              # halving wraps 0 round to infinity, and leaves inf and NaN
    SFPMAD   L2, L1, L12, L2, 0
.endm

# L2 = log L0, using L1, L3 and L4.
.macro logarithm flush_first=0
    .if flush_first
        SFPMAD   L0, L0, ONE, ZERO, 0
    .endif
    constant L1, 0.75
    SFPIADD  L1, L0, 0, SUBTRACT | NO_FLAG
    .if fp32_dest && !flush_first
        SFPMAD   L0, L0, ONE, ZERO, 0                   # -0 and denormals become +0
    .endif
    SFPSETMAN L1, L1, 0, IMM                            # k 2^23, an integer
    SFPMOV   L4, L1, 0
    SFPIADD  L4, L0, 0, SUBTRACT | NO_FLAG
    SFPADDI  L4, bf16(-1), 0                            # m
    recombine

    if_finite L3, L1, 0
        SFPMUL   L2, L2, L3, ZERO, 0
    end_if
    if_negative L0
        constant L2, nan
    end_if
.endm
