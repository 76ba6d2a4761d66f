// A shadow on every core, and on the NoC between them, for as long as one op runs. docs/programs.md has the method.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/card/kernel_sources.hpp"
#include "sim/card/noc.hpp"
#include "sim/tensix/shadow/shadow.hpp"

namespace sfpusim::card {

/// It changes nothing on the card. Make it and destroy it while no kernel runs.
class Replay {
 public:
  Replay(Noc& noc, KernelSources& sources);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  /// Where a stage's errors are largest beside the values that it is given.
  struct Worst {
    double coarseness = 0;
    std::string source;  ///< Empty if the kernel has no line table.
  };

  std::array<Worst, tensix::shadow::rung_count> worst;
  std::array<Worst, tensix::shadow::excursion_count> excursions;  ///< Where most of each happened.
  std::map<std::string, std::string> vector_code;  ///< A source in each file whose SFPU code changed Dst.
  uint64_t matrix_instructions = 0;
  bool narrow_vector_dst = false;
  std::string problem;

  /// From now on a read gives this bit of each cell's number, as CellMemory::label has it, in place of its value. Only
  /// the host may read then, by itself or through the kernels of fast dispatch.
  void label(uint32_t bit);
  /// Those that the host has read since.
  std::vector<tensix::shadow::Cell> numbered;

  void sent(const Core& sender, const NocRequest& request);
  void was_read(const Node& node, uint64_t address, std::span<uint8_t> bytes);
  /// These carry out a processor's accesses to L1. A register that is stored as it was loaded takes its cells along.
  riscv::Access load(const Core& core, Port& port, uint32_t address, uint32_t size, uint32_t& value);
  riscv::Access store(const Core& core, Port& port, uint32_t address, uint32_t size, uint32_t value);
  /// Takes the cores' findings, while their kernels are still in L1.
  void gather();

 private:
  /// A register's last load from L1.
  struct Origin {
    uint32_t address = 0;
    uint32_t size = 0;
    uint32_t value = 0;
  };
  using Origins = std::array<Origin, 32>;

  Noc& noc_;
  KernelSources& sources_;
  tensix::shadow::CellMemory memory_;
  std::vector<std::unique_ptr<tensix::shadow::Shadow>> shadows_;
  std::optional<uint32_t> label_;
  std::set<uint32_t> vector_pcs_;
  std::vector<std::array<Origins, processor_count>> origins_;  ///< For each core.
};

}  // namespace sfpusim::card
