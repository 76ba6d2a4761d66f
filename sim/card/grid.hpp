// What is at each place on a board's NoC.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "arch/chip.hpp"

namespace sfpusim::card {

struct Board {
  Arch arch = Arch::wormhole;
  int harvested = 0;  ///< Wormhole's last rows of cores, or Blackhole's last columns, that are fused off.
};

/// "wormhole" and "blackhole" have every core, as in ttsim. "n150", "n300", "p100" and "p150" have those of one chip.
Board parse_board(std::string_view name);

struct Coordinates {
  uint32_t x = 0;
  uint32_t y = 0;
};

/// The low 12 bits of a register: x, then y.
constexpr Coordinates coordinates_in(uint32_t bits) { return {bits % 64, bits / 64 % 64}; }

struct Node {
  enum class Kind : uint8_t { nothing, worker, ethernet, dram, pcie, arc };

  Kind kind = Kind::nothing;
  uint32_t index = 0;  ///< Into Grid::cores, or the DRAM channel.
  Coordinates at;      ///< On the chip, as NoC 0 counts.
};

struct CorePlace {
  Node node;
  Coordinates translated;  ///< What software calls it on either NoC.
  Coordinates logical;     ///< What ttnn calls it.
};

class Grid {
 public:
  explicit Grid(const Board& board);

  Coordinates size;
  std::vector<CorePlace> cores;  ///< The workers, and then the Ethernet cores.
  uint32_t dram_channels = 0;

  /// By the coordinates in a request.
  [[nodiscard]] const Node& find(uint32_t noc, Coordinates where) const {
    return nodes_[noc][where.y % 32][where.x % 32];
  }

  /// The workers in a multicast's rectangle, which runs the way that its NoC flows and may wrap round.
  [[nodiscard]] std::vector<uint32_t> workers_between(uint32_t noc, Coordinates start, Coordinates end) const;

 private:
  void lay_out_wormhole(int harvested);
  void lay_out_blackhole(int harvested);
  Node add_core(Node::Kind kind, Coordinates at, Coordinates translated, Coordinates logical);

  std::array<std::array<std::array<Node, 32>, 32>, 2> nodes_{};
};

}  // namespace sfpusim::card
