// UNPACR_NOP, which each chip encodes in its own way.
#pragma once

#include <cstdint>

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

struct UnpackNop {
  enum class Wait : uint8_t { none, matrix_bank, own_bank };
  enum class Clear : uint8_t { none, own_bank, both_banks };
  enum class Write : uint8_t { none, configured_stream, named_stream, any_register };

  Wait wait = Wait::none;  ///< Until this bank is the unpacker's.
  Clear clear = Clear::none;
  uint32_t value = 0;  ///< To clear to, in the order of src.hpp.
  bool flips = false;
  Write write = Write::none;  ///< To a memory-mapped register.
};

UnpackNop resolve_unpack_nop(uint32_t word, const Context& context);

void clear_src(const UnpackNop& nop, Src& src);

}  // namespace sfpusim::tensix
