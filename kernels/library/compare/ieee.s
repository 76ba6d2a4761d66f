# One of the numbers `below`, `equal`, `above` and `unordered`, by how x stands to y, or to 0 without `two`.
.include "builtin:prelude.s"

.set format, where(integer, INT32, 0)

.macro answer value
    .if integer
        SFPLOADI L1, value, 4
    .else
        constant L1, value
    .endif
.endm

.rept VECTORS
    # L2 gets the sign of the answer, and L3 a float that is zero for two zeros and NaN beside a NaN.
    .if two
        load     L0, 0, format
        load     L1, 1, format
        SFPMOV   L2, L1, 0
        SFPIADD  L2, L0, 0, SUBTRACT | NO_FLAG
        .if !integer
            SFPSETSGN L3, L0, 0, IMM
            SFPSETSGN L4, L1, 0, IMM
            SFPADD   L3, ONE, L3, L4, 0                 # flushes, so all denormals are equal
            if_negative L0
                SFPIADD  L2, ZERO, 0, SUBTRACT | NO_FLAG
            end_if
        .endif
        SFPXOR   L1, L0
        if_negative L1                                  # unlike signs could overflow the difference
            SFPSETMAN L2, L0, 1, IMM
        end_if
    .else
        load     L2
        SFPSETSGN L3, L2, 0, IMM
    .endif

    answer   above
    if_negative L2
        answer   below
    end_if
    .if two
        if_zero  L2
            answer   equal
        end_if
    .endif
    .if !integer
        if_zero  L3
            answer   equal
        end_if
        .if unordered == unordered                      # a NaN here lets a NaN go by its sign
            constant L4, inf
            SFPIADD  L3, L4, 0, SUBTRACT
                answer   unordered
            end_if
        .endif
    .endif
    store    L1, format
.endr
