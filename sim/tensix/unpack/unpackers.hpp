// The two unpackers: UNPACR and UNPACR_NOP.
#pragma once

#include <array>
#include <cstdint>

#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

class Unpackers {
 public:
  /// It is `blocked` while the Src bank that it needs is the matrix unit's. The cycles are those of one unpacker, the
  /// one that bit 23 names, while the other is idle.
  Cycles execute(uint32_t word, const Context& context);

 private:
  Cycles unpacr(uint32_t word, const Context& context);
  Cycles unpacr_nop(uint32_t word, const Context& context);
  void check_hand_over(int unpacker, const Context& context) const;
  void set_register(uint32_t word, const Context& context);

  bool wrote_dst_ = false;                 ///< Unpacker 0's last UNPACR did.
  std::array<uint32_t, 2> running_sum_{};  ///< Of the values that UNPACR_NOP has written to registers.
};

}  // namespace sfpusim::tensix
