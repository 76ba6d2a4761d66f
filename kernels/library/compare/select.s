# The second tile where the first is not zero, and elsewhere the third.
.include "builtin:prelude.s"

.set format, where(fp32_dest, INT32, 0)
.rept VECTORS
    load     L0, 0, format
    load     L1, 1, format
    if_zero  L0
        load L1, 2, format
    end_if
    store    L1, format
.endr
