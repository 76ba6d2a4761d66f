.macro load_float reg, value=1.0
    SFPLOADI reg, hi16(f32(value)), 8
    SFPLOADI \reg, lo16(f32(\value)), 10
.endm
