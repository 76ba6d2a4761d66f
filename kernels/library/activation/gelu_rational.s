# For a 32-bit Dst: x (1 + erf t) / 2, where t = x / sqrt 2 and erf t is t times a ratio of polynomials in t^2.
.include "builtin:prelude.s"
.include "builtin:recip/refined.inc"

.init
    refined_constants
.tile
.rept VECTORS
    load     L7
    constant L1, 0.7071067811865475
    SFPMUL   L6, L7, L1, ZERO, 0
    constant L1, 10
    SFPSWAP  L6, L1, MIN_MAX                ; wait
    SFPMUL   L1, L6, L6, ZERO, 0

    constant L0, -6.7350725691e-12
    horner   L0, L1, L3, -3.5153888689e-09
    horner   L0, L1, L3, 1.3156344494e-06
    horner   L0, L1, L3, 1.3179056987e-04
    horner   L0, L1, L3, 1.9545555115e-03
    horner   L0, L1, L3, 1.9642570987e-02
    horner   L0, L1, L3, 1.2961706519e-01
    horner   L0, L1, L3, 5.2367275953e-01
    horner   L0, L1, L3, 1
    constant L4, -2.8632063387e-10
    horner   L4, L1, L3, 2.7384647439e-08
    horner   L4, L1, L3, 1.7678321456e-05
    horner   L4, L1, L3, 6.1307044234e-04
    horner   L4, L1, L3, 5.6230435148e-03
    horner   L4, L1, L3, 6.2133435160e-02
    horner   L4, L1, L3, 2.1477432549e-01
    horner   L4, L1, L3, 1.1283791065e+00
    wait
    SFPMUL   L4, L4, L6, ZERO, 0
    refined_reciprocal 2
    SFPMUL   L4, L4, L1, ZERO, 0
    constant L1, -1
    SFPSWAP  L1, L4, MIN_MAX                ; wait
    constant L1, 1
    SFPSWAP  L4, L1, MIN_MAX                ; wait

    constant L1, 0.5
    SFPMAD   L4, L4, L1, L1, 0              ; wait
    if_zero  L4
        constant L4, 2 ** -25               # PyTorch's last step above zero
    end_if
    SFPMUL   L4, L7, L4, ZERO, 0
    difference L3, L7, -5.54259443
    if_positive L3
    otherwise
        SFPMAD   L4, L7, MINUS_ONE, L7, 0   # 0, or NaN for a NaN
    end_if
    store    L4
.endr
