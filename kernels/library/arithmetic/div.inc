.include "builtin:recip/refined.inc"

# L2 = L4 / L0. A float32 quotient is corrected by its residual; a bfloat16 one is rounded to nearest-even.
.macro divide
    refined_reciprocal 2
    SFPMUL   L2, L4, L1, ZERO, 0            ; wait
    .if fp32_dest
        if_finite L2, L3
            SFPMOV   L3, L2, NEGATE
            SFPMAD   L3, L3, L0, L4, 0      ; wait
            SFPMAD   L2, L3, L1, L2, 0
        end_if
    .else
        round_to_even L2, L1, L3
    .endif
.endm
