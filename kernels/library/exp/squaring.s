# exp |x| is a quadratic in x scaled into [0.5, 1), squared once for each halving, up to eight times.
# A negative x then takes the reciprocal.
.include "builtin:prelude.s"
.include "builtin:recip/linear_seed.inc"

.set QUADRATIC, L8                          # built in: 0.8373, or 0.8369 on Grayskull
.set LINEAR, where(grayskull, 0.86328125, 0.859375)

.init
    linear_seed_constants
.tile
.rept VECTORS
    load     L0
    SFPSETSGN L0, L0, 0, IMM                ; pad
    SFPEXEXP L1, L0, FLAG_NEGATIVE | INVERT_FLAG ; pad 3
        SFPSETEXP L0, L0, 126, IMM          ; pad
    end_if
    SFPMUL   L2, L0, QUADRATIC, ZERO, 0     ; wait
    SFPADDI  L2, bf16(LINEAR), 0            ; wait
    SFPMAD   L0, L0, L2, ONE, 0             ; pad
    if_not_negative L1
        SFPMUL   L0, L0, L0, ZERO, 0        ; pad
        .rept 7
            SFPIADD  L1, L1, -1, IMM | INVERT_FLAG ; pad 3
            SFPMUL   L0, L0, L0, ZERO, 0    ; pad
        .endr
    end_if

    reciprocal_magnitude 3
    load     L2
    if_negative L2
        SFPMOV   L0, L1, 0                  ; pad
    end_if
    store    L0
.endr
