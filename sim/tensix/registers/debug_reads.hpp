// The configuration and Dst as they are read from outside the coprocessor.
#pragma once

#include <optional>

#include "sim/tensix/registers/registers.hpp"

namespace sfpusim::tensix {

/// A word counted from the start of the configuration's window, or nothing past its end. The debug registers count so
/// too.
std::optional<uint32_t> read_config_window(const Registers& registers, uint32_t index);

/// What DBG_ARRAY_RD_DATA gives after this DBG_ARRAY_RD_CMD: two halfwords of a row of Dst, as the hardware holds them.
/// Nothing for the other arrays, which no documentation describes.
std::optional<uint32_t> read_debug_array(const Registers& registers, uint32_t command);

}  // namespace sfpusim::tensix
