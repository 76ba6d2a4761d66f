// Tells a hang from a card that is only idle, and ends it.
//
// This is all that the card assumes of tt-metal's way of launching: firmware polls some words of L1 between kernels,
// and calls a kernel through a pointer. Under slow dispatch the host writes those words and polls them for the end.
// Under fast dispatch another core writes them, from a kernel that the host started and that never ends.
#pragma once

#include <chrono>
#include <optional>

#include "sim/card/journal.hpp"
#include "sim/card/noc.hpp"

namespace sfpusim::card {

class Watchdog {
 public:
  Watchdog(Noc& noc, Journal& journal) : noc_(noc), journal_(journal) {}

  void host_wrote() { polls_ = 0, quiet_since_.reset(); }
  void host_read(const Core& core, uint64_t address, size_t size);

  /// Reports the first fault of a launch. The others are most often the same one on other cores.
  void fault(const Core& core, const Notice& notice);

  /// No core can move any more.
  void fell_quiet();
  /// The host has called the clock of a quiet card.
  void still_quiet() {
    if (dispatched_work_) check_dispatched_work();
  }

 private:
  void check_dispatched_work();
  [[nodiscard]] std::vector<Core*> at_work(bool launched_by_host) const;
  void report_deadlock(const std::vector<Core*>& cores);
  void abandon(const std::vector<Core*>& cores);

  Noc& noc_;
  Journal& journal_;
  uint32_t polls_ = 0;
  bool dispatched_work_ = false;
  std::optional<std::chrono::steady_clock::time_point> quiet_since_;
  const Core* faulted_ = nullptr;
};

}  // namespace sfpusim::card
