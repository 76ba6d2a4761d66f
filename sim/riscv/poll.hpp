// Whether a value would end a polling loop, found by trying it on a copy of the hart's registers.
#pragma once

#include <array>
#include <cstdint>

#include "sim/riscv/bus.hpp"
#include "sim/riscv/decode.hpp"
#include "sim/riscv/idle_loop.hpp"

namespace sfpusim::riscv {

/// A hart that is about to load from `address`, with the instruction at `pc`.
struct Poll {
  const Gprs& x;
  uint32_t pc;
  uint32_t address;
  Ram code;
  Ram local;
  DecodeCache& cache;

  /// Whether, with `word` there, it would soon load from the same place again, having changed nothing in memory.
  [[nodiscard]] bool goes_on_with(uint32_t word) const;
};

}  // namespace sfpusim::riscv
