# It stores the product a cycle too early.
.rept 32
    SFPLOAD  L0, 0, 0, 0
    SFPMUL   L0, L0, L0, L9, 0
    SFPSTORE 0, L0, 0, 0
    TTINCRWC 0, 2, 0, 0
.endr
