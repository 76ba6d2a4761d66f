// A shadow on every core, and on the NoC between them, for as long as one op runs. docs/programs.md has the method.
#pragma once

#include <array>
#include <memory>
#include <optional>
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
  Worst overflow;
  bool narrow_vector_dst = false;
  std::string problem;

  /// From now on the host reads this bit of each cell's number, as CellMemory::label has it, in place of its value.
  void label(uint32_t bit);
  /// Those that the host has read since.
  std::vector<tensix::shadow::Cell> numbered;

  void sent(const Core& sender, const NocRequest& request);
  void host_read(const Node& node, uint64_t address, std::span<uint8_t> bytes);
  /// Takes the cores' findings, while their kernels are still in L1.
  void gather();

 private:
  Noc& noc_;
  KernelSources& sources_;
  tensix::shadow::CellMemory memory_;
  std::vector<std::unique_ptr<tensix::shadow::Shadow>> shadows_;
  std::optional<uint32_t> label_;
  uint64_t matrix_instructions_ = 0;
};

}  // namespace sfpusim::card
