// The sync unit and a thread's wait gate: SEMINIT, SEMPOST, SEMGET, ATGETM, ATRELM, STALLWAIT, SEMWAIT, STREAMWAIT.
#pragma once

#include <string>

#include "arch/opcodes.hpp"
#include "sim/tensix/registers/context.hpp"

namespace sfpusim::tensix {

class WaitGate {
 public:
  [[nodiscard]] bool is_open() const { return wait_ == 0; }

  /// Whether the latched wait holds this word back. A wait that is over is forgotten.
  bool holds(uint32_t word, TensixUnit unit, const Context& context);

  void latch(uint32_t wait, const Context& context);

  /// "semaphore 1 to rise above 0".
  [[nodiscard]] std::string awaited(const Context& context) const;

 private:
  uint32_t wait_ = 0;
};

Cycles synchronise(uint32_t word, WaitGate& gate, const Context& context);

}  // namespace sfpusim::tensix
