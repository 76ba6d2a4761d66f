# A load and a store, which flushes denormals.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    store    L0
.endr
