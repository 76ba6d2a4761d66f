// Moves what blocks read and write between the real Dst and the engine's slots.
#pragma once

#include <cstdint>
#include <span>
#include <tuple>

#include "sim/tensix/registers/context.hpp"
#include "sim/tensix/sfpu/engine/code.hpp"

namespace sfpusim::sfpu {

/// The even or the odd columns of four rows of Dst, or those rows' valid bits.
struct Cell {
  enum class View : uint8_t {
    narrow,   ///< 16 bits, in the top half of each lane and in the order of Dst::rows.
    wide,     ///< 32 bits.
    physical  ///< As `narrow`, but the address is an index into Dst::rows, and does not move with the tile.
  };

  uint16_t address = 0;
  View view = View::narrow;
  bool is_valid_bits = false;  ///< Each lane is negative if its row is valid.

  /// Of its first row in Dst::rows, if addresses count from row `base`.
  [[nodiscard]] uint32_t index(const tensix::Dst& dst, uint32_t base) const {
    const uint32_t row = address & ~3U;
    if (view == View::physical) return row;
    return view == View::wide ? dst.wide(row + base) : dst.narrow(row + base);
  }

  bool operator<(const Cell& other) const {
    return std::tie(address, view, is_valid_bits) < std::tie(other.address, other.view, other.is_valid_bits);
  }
};

struct CellPort {
  Cell cell;
  int32_t operand;
};

void read_cells(std::span<const CellPort> ports, const tensix::Dst& dst, uint32_t base, const Memory& memory);
void write_cells(std::span<const CellPort> ports, tensix::Dst& dst, uint32_t base, const Memory& memory);

/// Whether the words are `expected`, in the bits that `fixed` has set. An empty `fixed` means all bits.
bool same_words(std::span<const tensix::Pushed> words, const uint32_t* expected, std::span<const uint32_t> fixed);

}  // namespace sfpusim::sfpu
