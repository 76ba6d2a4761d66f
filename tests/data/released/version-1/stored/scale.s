# FACTOR x, with a symbol that the launch gives.
.include "builtin:prelude.s"
.rept VECTORS
    load     L0
    SFPMULI  L0, bf16(FACTOR), 0
    wait
    store    L0
.endr
