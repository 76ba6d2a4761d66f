// The network, and all that it joins: cores, DRAM, ARC and PCIe.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/card/arc.hpp"
#include "sim/card/core.hpp"
#include "sim/card/pcie.hpp"

namespace sfpusim::card {

class Replay;

/// While cores run, each touches only itself and DRAM. What it asks of other cores and of the host waits in its outbox
/// until all have had their turn, and is then done in the order of the cores. So the turns are independent of each
/// other.
class Noc {
 public:
  Noc(const Board& board, tensix::BlockCache& cache);

  const Grid grid;
  Pcie pcie;
  std::vector<std::unique_ptr<Core>> cores;
  Replay* replay = nullptr;

  /// Throws Error for a request that reaches nothing.
  void send(Core& sender, const NocRequest& request, Processor processor, uint32_t pc);
  /// Empties a core's outbox. A request that fails becomes that core's fault.
  void deliver(Core& sender);

  void read(const Node& node, uint64_t address, std::span<uint8_t> to);
  void write(const Node& node, uint64_t address, std::span<const uint8_t> from, bool by_host);

  /// Makes a core one of those that `take_awake` gives.
  void wake(uint32_t core);
  [[nodiscard]] bool is_quiet() const { return awake_.empty(); }
  /// In order.
  std::vector<uint32_t> take_awake();

 private:
  struct Letter {
    NocRequest request;
    size_t payload;
    Processor processor;
    uint32_t pc;
  };

  struct Outbox {
    std::vector<Letter> letters;
    std::vector<uint8_t> payloads;
    bool has_read = false;  ///< Its answer must land before the core's later requests to itself.
  };

  std::span<uint8_t> in_dram(const Node& node, uint64_t address, size_t size) const;
  void read_bytes(const Node& node, uint64_t address, std::span<uint8_t> to);
  void carry_out(Core& sender, const NocRequest& request, std::span<const uint8_t> payload);
  void apply(Core& sender, const NocRequest& request, const Node& node, std::span<const uint8_t> payload);
  void check_alignment(Core& sender, const NocRequest& request, const Node& node, Processor processor,
                       uint32_t pc) const;

  Arch arch_;
  Arc arc_;
  std::vector<Mapping> dram_;
  std::vector<Outbox> outboxes_;
  std::vector<bool> is_awake_;
  std::vector<uint32_t> awake_;
};

}  // namespace sfpusim::card
