# One of the numbers `negative`, `zero` and `positive`, by the bits of x. A NaN goes by its sign.
.include "builtin:prelude.s"

.macro answer value
    .if integer
        SFPLOADI L1, value, 4
    .else
        constant L1, value
    .endif
.endm

.rept VECTORS
    load     L0, 0, where(integer, where(wormhole, SIGN_MAGNITUDE, INT32), 0)
    answer   positive
    .if negative != positive
        if_negative L0
            answer negative
        end_if
    .endif
    .if zero != positive
        if_zero L0
            answer zero
        end_if
    .endif
    store    L1, where(integer, INT32, 0)
.endr
