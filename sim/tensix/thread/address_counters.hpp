// The miscellaneous unit: SETADC, SETADCXX, SETADCXY, SETADCZW, INCADCXY, INCADCZW, ADDRCRXY, ADDRCRZW, SETDVALID.
#pragma once

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

Cycles change_address_counters(uint32_t word, const Context& context);

}  // namespace sfpusim::tensix
