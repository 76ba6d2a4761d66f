# Approximate mode: an odd function in six straight pieces, laid out as in gelu_lookup.s. The table's zero is 0x7c00.
.include "builtin:prelude.s"

.set SIX_PIECES, 2
.init
    word     L0, 0x389c3bb2
    word     L1, 0x2e2c3498
    word     L2, 0x7c002900
    word     L4, 0x322c7c00
    word     L5, 0x3a2537b6
    word     L6, 0x3c003b10
.tile
.rept VECTORS
    load     L3
    SFPLUTFP32 L7, SIX_PIECES | KEEP_SIGN   ; wait
    store    L7
.endr
