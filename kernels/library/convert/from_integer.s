# SFPCAST takes a sign and 31 bits of magnitude, so the top bit of a uint32 is added afterwards.
.include "builtin:prelude.s"
.include "builtin:convert/integer_formats.inc"

.rept VECTORS
    .if dtype == int32 && wormhole && !whole_range
        load     L0, 0, SIGN_MAGNITUDE
        SFPCAST  L1, L0, 0
    .elif dtype == int32
        load     L0, 0, INT32
        SFPABS   L1, L0, 0
        SFPSETSGN L0, L1, 0, 0
        .if whole_range
            SFPMOV   L2, L1, 0
        .endif
        SFPCAST  L1, L0, 0
        .if whole_range
            if_negative L2                  # -2^31 has no magnitude in 31 bits
                constant L1, -2 ** 31
            end_if
        .endif
    .else
        load     L0, 0, LOADED_INTEGER
        SFPSETSGN L1, L0, 0, IMM
        SFPCAST  L1, L1, 0
    .endif
    .if output_dtype != float32
        SFPSTOCHRND L1, L1, L1, TO_BF16, 0, 0
    .endif
    .if dtype == uint32
        if_negative L0
            SFPADDI  L1, bf16(2 ** 31), 0
        end_if
    .endif
    store    L1
.endr
