# Rounds in a 32-bit Dst, so that the packer has nothing left to round.
.include "builtin:prelude.s"

.rept VECTORS
    load     L0
    .if ties_to_even
        round_to_even L0, L1, L2
        word     L1, 0xffff0000
        SFPAND   L0, L1
    .else
        SFPSTOCHRND L0, L0, L0, TO_BF16, 0, 0
    .endif
    store    L0
.endr
