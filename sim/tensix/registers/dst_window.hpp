// Dst as Blackhole's TRISCs can read and write it directly, an element at a time.
#pragma once

#include "sim/tensix/registers/registers.hpp"

namespace sfpusim::tensix {

/// `offset` and `size` are in bytes.
uint32_t read_dst_window(const Registers& registers, uint32_t thread, uint32_t offset, uint32_t size);
void write_dst_window(Registers& registers, uint32_t thread, uint32_t offset, uint32_t size, uint32_t value);

}  // namespace sfpusim::tensix
