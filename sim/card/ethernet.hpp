// What an Ethernet core's own firmware leaves in L1 at power-on, for a port with no cable.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "arch/chip.hpp"

namespace sfpusim::card {

inline void report_no_link(Arch arch, std::span<uint8_t> l1) {
  const auto put = [&](uint32_t address, uint32_t value) { std::memcpy(&l1[address], &value, sizeof value); };
  if (arch == Arch::blackhole) {
    put(0x7'cc00, 0xc0de'a000);  // It started up.
    put(0x7'cc04, 2);            // The port is down.
    put(0x7'cfbc, 0x01'0600);    // Its version, 1.6.0.
  } else {
    put(0x210, 6 << 16 | 14 << 12);  // Its version, 6.14.0.
    put(0x1104, 3);                  // Nothing is connected.
  }
}

}  // namespace sfpusim::card
