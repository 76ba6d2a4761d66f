# -x, or |x| if `absolute`.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0, 0, where(integer, INT32, 0)
    .if absolute
        SFPABS   L0, L0, where(integer, 0, FLOAT)       ; pad
    .elif integer
        SFPIADD  L0, ZERO, 0, SUBTRACT | NO_FLAG
    .else
        SFPMOV   L0, L0, NEGATE                         ; pad
    .endif
    store    L0, where(integer, INT32, 0)
.endr
