// A kernel's cycles summed by kind and by source line, and the registers that it leaves free.
#pragma once

#include <array>
#include <map>

#include "inspect/cycles.hpp"

namespace sfpusim {

/// "stalls" are waits in the SFPU, and "riscv" waits for the RISC-V core.
inline constexpr std::array<std::string_view, 8> cycle_kinds{"arithmetic", "constants", "dst",   "conditions",
                                                             "nops",       "stalls",    "riscv", "other"};

/// Cycles of one tile, for each of `cycle_kinds`.
using KindTotals = std::array<uint32_t, cycle_kinds.size()>;

struct KernelTotals {
  KindTotals all{};
  std::map<std::pair<uint32_t, uint32_t>, KindTotals> lines;  ///< By SourcePos's file and line.
  /// Of L0 to L7 and the programmable constants L12 to L14, those that the kernel does not use.
  std::vector<int> free_registers;
};

KernelTotals totals_of(const KernelCycles& kernel);

}  // namespace sfpusim
