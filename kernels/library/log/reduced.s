.include "builtin:prelude.s"
.include "builtin:log/reduced.inc"

.init
    log_constants
.tile
.rept VECTORS
    load     L0
    logarithm flush_first
    store_rounded L2
.endr
