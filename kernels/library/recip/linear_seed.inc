# Newton's method for the reciprocal, from the constant seed 1 / ln 2. It always lands a little low.

.if grayskull
    .set SEED, L7                           # built in
.else
    .set SEED, L12
.endif

.macro linear_seed_constants
    .if !grayskull
        program 12, 1.442695
        program 13, 2
    .endif
.endm

# L2 = y * (2 + L1 * y)
.macro newton_step y
    .if grayskull
        constant L3, 2
        SFPMAD   L3, L1, y, L3, 0           ; wait
    .else
        SFPMAD   L3, L1, y, L13, 0          ; wait
    .endif
    SFPMUL   L2, y, L3, ZERO, 0
.endm

# L1 = 1 / |L0|, using L2 and L3. Nothing sets 0 apart, so it gives about 2^127.
.macro reciprocal_magnitude steps
    SFPSETSGN L1, L0, 1, IMM                ; pad
    SFPSETEXP L1, L1, 126, IMM              ; pad       # in (-1, -0.5]
    newton_step SEED
    .rept steps - 1
        wait
        newton_step L2
    .endr
    pad
    SFPEXEXP L1, L0, 0                      ; pad
    SFPEXEXP L3, L2, 0                      ; pad
    SFPIADD  L1, L3, 0, SUBTRACT | NO_FLAG  ; pad
    SFPIADD  L1, L1, 126, IMM               ; pad 3     # the result's exponent field; below 0 it underflows
        constant L1, 0
        constant L2, 0
    end_if
    SFPSETEXP L1, L2, 0, 0                  ; pad
.endm
