// The scalar unit (ThCon): SETDMAREG, the ...DMAREG arithmetic, REG2FLOP, LOADIND, STOREIND, LOADREG, STOREREG,
// ATINCGET, ATINCGETPTR, ATSWAP and ATCAS.
#pragma once

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

/// All but the form of SETDMAREG that reads the packers' state.
Cycles run_scalar(uint32_t word, const Context& context);

}  // namespace sfpusim::tensix
