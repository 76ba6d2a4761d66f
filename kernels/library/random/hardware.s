# The generator that each lane of Wormhole and Blackhole has: a 32-bit shift register that steps once a draw.
.include "builtin:prelude.s"

.macro draw reg
    SFPMOV   reg, L9, 8
.endm

# The lanes take their states from the seed while the SFPU idles.
.init
    .seed arg0
    .rept 600
        SFPNOP
    .endr
.tile
