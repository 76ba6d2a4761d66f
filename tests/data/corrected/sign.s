.rept 32
    SFPLOAD  L0, 0, 0, 0
    SFPSETSGN L0, L10, 0, 0
    SFPSTORE 0, L0, 0, 0
    TTINCRWC 0, 2, 0, 0
.endr
