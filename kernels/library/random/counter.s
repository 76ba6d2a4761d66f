# This project's generator. `generate` enciphers a counter and the lane's number under the seed, by rounds of add,
# rotate and XOR, and leaves two random words in L0 and L1. It also uses L2. The counter, in L3, counts vectors.
#
# On Wormhole and Blackhole the cipher is Threefry-2x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011), and arg0
# and arg1 are the halves of the core's first counter. Grayskull's has the same shape on 19 bits; arg0 is 64 x the core.
.include "integers.s"

# a += b, then b = rotate(b) ^ a. Grayskull has no XOR, and its (b | a) - (b & a) ends up in `spare`.
.macro mix a, b, spare, rotation
    add      a, b
    .if blackhole
        SFPSHFT  spare, b, rotation, IMM | 4
    .else
        copy     spare, b
        shift    spare, rotation
    .endif
    shift    b, rotation - BITS
    SFPOR    b, spare                       ; pad
    .if grayskull
        copy     spare, b
        SFPAND   spare, a                   ; pad
        SFPOR    b, a                       ; pad
        SFPIADD  spare, b, 0, SUBTRACT | NO_FLAG ; pad
    .else
        SFPXOR   b, a
    .endif
.endm

.macro two_rounds first, second
    mix      L0, L1, L2, first
    .if grayskull
        mix      L0, L2, L1, second
    .else
        mix      L0, L1, L2, second
    .endif
.endm

.macro add_keys first, second
    add_number L0, first, L2
    add_number L1, second, L2
.endm

.macro generate_19
    SFPLOADI L1, arg0, 2
    add      L1, L15
    .rept 2, half
        add_keys lo16(seed) ^ (0x9e37 >> half), hi16(seed) ^ (0x79b9 >> half)
        two_rounds 5, 4
        two_rounds 11, 6
        two_rounds 9, 12
    .endr
.endm

# The key is (seed, 0).
.macro generate_32
    .set parity, seed ^ 0x1bd11bda
    copy     L1, L15
    add_keys seed, 0
    two_rounds 13, 15
    two_rounds 26, 6
    add_keys 0, parity + 1
    two_rounds 17, 29
    two_rounds 16, 24
    add_keys parity, seed + 2
    two_rounds 13, 15
    two_rounds 26, 6
    add_keys seed, 3
    mix      L0, L1, L2, 17
.endm

.macro generate vectors=1
    copy     L0, L3
    add_number L3, vectors, L2
    .if grayskull
        generate_19
    .else
        generate_32
    .endif
.endm

.init
    .if grayskull
        literal  L3, 0
    .else
        SFPLOADI L3, arg0, 2
        SFPLOADI L3, arg1, 8
    .endif
.tile
