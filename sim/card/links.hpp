// How long transfers take, as they queue for the NoCs' links and for the banks of DRAM.
#pragma once

#include <vector>

#include "arch/card_costs.hpp"
#include "sim/card/niu.hpp"

namespace sfpusim::card {

/// Each link and bank serves in order of sending. A transfer is as late as the longest queue on its way makes it. What
/// it holds up while it waits is not followed, but charged as `CardCosts::blocking`.
class Links {
 public:
  Links(Arch arch, const Grid& grid);

  /// Cycles after the sending.
  struct Delays {
    uint64_t left;  ///< The data has left its source.
    uint64_t arrived;
    uint64_t answered;
  };

  /// `now` must not be earlier than in the call before.
  Delays send(Coordinates sender, const NocRequest& request, uint64_t now);

 private:
  /// A packet, and the longest that any link has taken over it.
  struct Packet {
    uint32_t noc;
    uint64_t now;
    uint64_t flits;
    const Node* written;  ///< Null for a read, whose answer takes any free virtual circuit.
    uint64_t through = 0;
  };

  struct Link {
    uint64_t free_at = 0;
    const Node* written = nullptr;  ///< By its last packet.
    bool is_kept = false;           ///< By a linked multicast.
  };

  struct Bank {
    uint64_t free_at = 0;
    bool reads = true;
  };

  enum Way : uint8_t { along_x, along_y, inward, outward, ways };

  static void queue(Packet& packet, uint64_t& free_at, uint64_t cycles);
  Link& link(uint32_t noc, Coordinates at, Way way);
  void cross(Packet& packet, Coordinates at, Way way);
  /// Returns the end of the straight run.
  Coordinates run(Packet& packet, Coordinates from, Coordinates to, Way way);
  void route(Packet& packet, Coordinates from, Coordinates to);
  void spread(Packet& packet, Coordinates first, Coordinates last);
  [[nodiscard]] uint32_t hops(uint32_t noc, Coordinates from, Coordinates to) const;

  Arch arch_;
  const CardCosts& costs_;
  const Grid& grid_;
  std::vector<Link> links_;
  std::vector<Bank> banks_;
};

}  // namespace sfpusim::card
