# Approximate mode: x / 2, plus an even function in straight pieces.
.include "builtin:prelude.s"

.if grayskull
    # The table has three pieces of erf(x / sqrt 2). It leaves no register for x, so each vector reloads its last.
    .init
        SFPLOADI L0, 0x18ff, 2
        SFPLOADI L1, 0x212c, 2
    .tile
    .rept VECTORS
        load     L3
        SFPLOADI L2, 0xff00, 2
        SFPLUT   L3, KEEP_SIGN              ; wait
        load     L2
        SFPMAD   L3, L2, L3, L2, 0          ; wait
        SFPMULI  L3, bf16(0.5), 0           ; wait
        store    L3
    .endr
.else
    # Six pieces that end at 0.5, 1, 1.5, 2 and 3, two to a register: fp16 slopes in L0 to L2, intercepts in L4 to L6.
    .set SIX_PIECES, 2
    .init
        program  12, 0.5
        word     L0, 0x37e7322b
        word     L1, 0x38e138f3
        word     L2, 0x38003852
        word     L4, 0xb12286d8
        word     L5, 0xb437b479
        word     L6, 0x7c00afa4
    .tile
    .rept VECTORS
        load     L3
        SFPLUTFP32 L7, SIX_PIECES           ; wait
        SFPMAD   L3, L3, L12, L7, 0         ; wait
        store    L3
    .endr
.endif
