# To uint16 it saturates. Between the 32-bit dtypes the bits stay.
.include "builtin:prelude.s"
.include "builtin:convert/integer_formats.inc"

.rept VECTORS
    load     L0, 0, LOADED_INTEGER
    .if output_dtype == uint16
        SFPMOV   L1, L0, 0
        SFPSHFT  L1, L1, -16, IMM
        SFPMOV   L2, L0, 0
        if_not_zero L1
            word     L2, 0xffff
            .if dtype == int32
                if_negative L0
                    word     L2, 0
            .endif
        end_if
        store    L2, STORED_INTEGER
    .else
        store    L0, STORED_INTEGER
    .endif
.endr
