# Draws a whole number K from [start, start + count), all equally likely. An integer dtype takes K itself. A float is
# (K + a random fraction) x 2^unit, rounded toward minus infinity. Only integer instructions are used, so nothing
# depends on how a chip rounds.
.include "counter.s"

.set floats, output_dtype == bfloat16 || output_dtype == float32
.set places, where(output_dtype == float32, 23, 7)
# Where one word is enough for a vector, a call of the generator serves two.
.set both_words, grayskull || where(floats, places == 23, count > 2 ** 12)
# A sum of `scale_up` has to fit in a register. A larger count is halved, and a random bit is appended.
.set halved, count > 2 ** (BITS - 1)
.set factor, where(halved, ceil(count / 2), count)

# L2 = (L2 + u x factor) / 2^(BITS - 1), rounded down, where u is all but one bit of the word. Horner's rule from the
# lowest bit up loses nothing but that one rounding.
.macro scale_up random, from_zero
    shift    random, -1
    .set reached, 0
    .rept BITS, bit
        .if (factor >> bit) & 1
            .if from_zero && factor % 2 ** bit == 0
                copy     L2, random
            .else
                shift    L2, reached - bit
                add      L2, random
            .endif
            .set reached, bit
        .endif
    .endr
    shift    L2, reached - (BITS - 1)
.endm

# Appends a bit of L1 to L2. An odd count has one outcome too many, which becomes 0.
.macro append_bit scratch
    literal  scratch, 1
    SFPAND   L1, scratch
    shift    L2, 1
    SFPOR    L2, L1
    .if count % 2
        literal  scratch, count
        SFPXOR   scratch, L2
        if_zero  scratch
            literal  L2, 0
        end_if
    .endif
.endm

# A magnitude too short for the significand is extended with bits of L1. `gap` holds how many it lacks.
.macro fill_in gap
    shift    L1, BITS - places - 1
    shift    L1, places + 1 - BITS
    .if grayskull
        SFPSHFT  L1, gap, 0, 0              ; pad
        shift    L1, -places - 1
    .else
        SFPIADD  L4, gap, -places - 1, IMM | NO_FLAG
        SFPSHFT  L1, L4, 0, 0
    .endif
    SFPOR    L2, L1                         ; pad
.endm

# From K in L2 to a float in `out`. Below zero, ~K is the magnitude cut toward zero, and the floor is one step further.
.macro to_float out, negative
    .set exponent, unit + places + 126
    .if negative
        SFPNOT   L2, L2                     ; pad
    .endif
    SFPLZ    out, L2, 0                     ; pad
    add_number out, places + 1 - BITS, out
    SFPSHFT  L2, out, 0, 0                  ; pad
    .if both_words
        fill_in  out
    .endif
    add_number out, -exponent, out
    shift    out, places
    SFPIADD  out, L2, 0, SUBTRACT | NO_FLAG ; pad
    # There are no denormals: the gaps on either side of zero are as wide as the smallest normal.
    .if exponent <= places + 1
        SFPPUSHC
        literal  L2, 2 ** places
        SFPIADD  L2, out, 0, SUBTRACT       ; pad 3
            literal  out, where(negative, 2 ** places - 1, 0)
        SFPPOPC                             ; pad 1
    .endif
    add_number out, negative, out
    shift    out, BITS - 9 - places
    .if negative
        SFPSETSGN out, out, 1, IMM          ; pad
    .endif
.endm

.macro emit random
    .if both_words && (factor & (factor - 1))
        scale_up L1, true
        scale_up random, false
    .else
        scale_up random, true
    .endif
    .if halved
        append_bit random
    .endif
    add_number L2, start, random
    .if !floats
        store    L2, INT32
    .else
        .if start < 0 && start + count > 0
            if_negative L2
                to_float random, true
            otherwise
                to_float random, false
            end_if
        .else
            to_float random, start < 0
        .endif
        store    random
    .endif
.endm

.rept where(both_words, VECTORS, VECTORS / 2)
    generate where(both_words, 1, 2)
    emit     L0
    .if !both_words
        emit     L1
    .endif
.endr
