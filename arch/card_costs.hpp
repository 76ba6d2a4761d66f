// What the card's cycle model adds to the costs of instructions. docs/timing.md has the sources.
#pragma once

#include "arch/costs.hpp"

namespace sfpusim {

struct CardCosts {
  CostFigure far_load;  ///< What a load from a register of the core adds to its instruction's one cycle.
  CostFigure signal;    ///< Until one part of a core sees what another has done.

  CostFigure hop;         ///< From one router to the next.
  CostFigure flit_bytes;  ///< A link carries one flit a cycle.
  CostFigure packet;      ///< The further cycles for which each packet holds a link.
  CostFigure endpoints;   ///< What a round trip spends outside the routers.
  /// Writes share one virtual circuit, so one that waits holds up those behind it that are bound elsewhere. This is
  /// what that adds to a write's time on a link, in percent.
  CostFigure blocking;

  CostFigure dram_latency;               ///< Beyond that of L1.
  CostFigure dram_bytes_per_100_cycles;  ///< Of one bank.
  CostFigure dram_request;               ///< The least for which a request holds its bank.
  CostFigure dram_turnaround;            ///< What a bank loses in going from reads to writes, or back.
};

inline constexpr CardCosts wormhole_card_costs{
    .far_load = documented(7),
    .signal = assumed(5),
    .hop = documented(9),
    .flit_bytes = documented(32),
    .packet = fitted(3),
    .endpoints = fitted(44),
    .blocking = fitted(80),
    .dram_latency = fitted(112),
    .dram_bytes_per_100_cycles = documented(2220),
    .dram_request = fitted(7),
    .dram_turnaround = assumed(5),
};

inline constexpr CardCosts blackhole_card_costs{
    .far_load = assumed(7),
    .signal = assumed(5),
    .hop = assumed(9),
    .flit_bytes = documented(64),
    .packet = fitted(2),
    .endpoints = fitted(46),
    .blocking = assumed(80),
    .dram_latency = fitted(123),
    .dram_bytes_per_100_cycles = fitted(4630),
    .dram_request = fitted(16),
    .dram_turnaround = fitted(7),
};

constexpr const CardCosts& card_costs(Arch arch) {
  return arch == Arch::blackhole ? blackhole_card_costs : wormhole_card_costs;
}

}  // namespace sfpusim
