# To a 32-bit integer by truncation, or to uint16 by rounding. Both saturate, and a NaN goes by its sign.
.include "builtin:prelude.s"
.include "builtin:convert/integer_formats.inc"

.set signed, output_dtype == int32
.rept VECTORS
    load     L0
    .if output_dtype == uint16
        SFPSTOCHRND L1, L0, L0, TO_UINT16, 0, 0
    .else
        SFPEXMAN L1, L0, 0
        SFPEXEXP L2, L0, 0
        SFPIADD  L3, L2, -23, IMM | NO_FLAG
        SFPSHFT  L1, L3, 0, 0
        if_negative L2
            word     L1, 0
        end_if
        SFPIADD  L2, L2, signed - 32, IMM | INVERT_FLAG
            word     L1, 2 ** (32 - signed) - 1
            .if whole_range
                if_negative L0
                    word     L1, 2 ** 31
            .endif
        end_if
    .endif
    if_negative L0
        .if signed
            SFPIADD  L1, ZERO, 0, SUBTRACT | NO_FLAG
        .else
            word     L1, 0
        .endif
    end_if
    store    L1, STORED_INTEGER
.endr
