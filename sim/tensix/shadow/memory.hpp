// The cells of the values that packers have written, wherever in L1 or DRAM they have been copied since.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "sim/tensix/shadow/cell.hpp"

namespace sfpusim::tensix::shadow {

/// Places count bits, in one space for all the memories of a card. It is safe for several host threads.
class CellMemory {
 public:
  static constexpr uint64_t place_of(uint32_t memory, uint64_t byte) { return (uint64_t{memory} << 40) + 8 * byte; }

  /// Up to a row of datums, of `bits` each.
  void write(uint64_t place, uint32_t bits, std::span<const Cell> cells);
  /// A constant, unless a datum of that size and value was written there.
  [[nodiscard]] Cell read(uint64_t place, uint32_t bits, double on_card) const;
  void copy(uint64_t from, uint64_t to, uint64_t bits);
  /// For a processor, which may copy a datum in pieces: its cell goes with its last bit.
  void copy_piece(uint64_t from, uint64_t to, uint32_t bits);

  /// For finding each cell's place in a tensor, whatever its layout. Appends the cells among these bytes to
  /// `numbered`, and makes each datum negative if its number there, from 1, has `bit` set. Bytes with no cell among
  /// them are left alone.
  void label(uint64_t place, std::span<uint8_t> bytes, uint32_t bit, std::vector<Cell>& numbered) const;

 private:
  struct Run {
    std::shared_ptr<const CellRow> row;
    uint32_t first = 0;
    uint32_t count = 0;
    uint32_t bits = 0;
  };
  using Runs = std::vector<std::pair<uint64_t, Run>>;

  /// Cut to the datums that lie wholly in the range.
  [[nodiscard]] Runs within(uint64_t start, uint64_t end) const;
  void erase(uint64_t start, uint64_t end);

  mutable std::mutex busy_;
  std::map<uint64_t, Run> runs_;
};

}  // namespace sfpusim::tensix::shadow
