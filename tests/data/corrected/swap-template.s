.init
    SFPLOADI L1, 0, 2
    SFPSWAP  L12, L0, 1
    SFPIADD  L1, L1, 1, 5
.tile
.rept 32
    SFPLOAD  L0, 0, 4, 0
    SFPIADD  L0, L1, 0, 4
    SFPSTORE 0, L0, 4, 0
    TTINCRWC 0, 2, 0, 0
.endr
