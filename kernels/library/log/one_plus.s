# log(1 + x), by Norbert Juffa's method: k comes from the rounded sum, but m = x 2^-k + (2^-k - 1) from x itself.
.include "builtin:prelude.s"
.include "builtin:log/reduced.inc"

.init
    log_constants
.tile
.rept VECTORS
    load     L5
    SFPADD   L0, ONE, L5, ONE, 0
    constant L1, 0.75
    SFPIADD  L1, L0, 0, SUBTRACT | NO_FLAG
    SFPSETMAN L1, L1, 0, IMM                            # k 2^23, an integer
    constant L3, 4                                      # so that 2^-k cannot leave the exponent's range
    SFPMOV   L2, L1, 0
    SFPIADD  L2, L3, 0, SUBTRACT | NO_FLAG
    constant L3, 0.25
    SFPMAD   L2, L2, L3, MINUS_ONE, 0
    SFPMOV   L4, L1, 0
    SFPIADD  L4, L5, 0, SUBTRACT | NO_FLAG
    SFPADD   L4, ONE, L4, L2, 0                         # m
    recombine
    if_finite L0, L1, 0
        SFPMOV   L2, L0, 0
    end_if
    if_negative L0
        constant L2, nan
    end_if
    store_rounded L2
.endr
