.include "builtin:prelude.s"

    constant L0, value
.rept VECTORS
    store    L0
.endr
