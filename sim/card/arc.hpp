// The management core. It runs no code: it is the registers and tables that the host's driver reads.
#pragma once

#include <cstdint>
#include <map>

#include "sim/card/grid.hpp"

namespace sfpusim::card {

class Arc {
 public:
  /// Addresses are the low 32 bits of those on the NoC.
  static constexpr uint32_t memory = 0x1000'0000;
  static constexpr uint32_t registers = 0x8000'0000;

  explicit Arc(const Board& board);

  [[nodiscard]] uint32_t load(uint32_t address) const;
  void store(uint32_t address, uint32_t value);

 private:
  void answer_message();

  Board board_;
  std::map<uint32_t, uint32_t> words_;
};

}  // namespace sfpusim::card
