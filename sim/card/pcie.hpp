// The PCIe block: the host's windows onto the NoC, and the NoC's onto the host's memory.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "sim/card/grid.hpp"

namespace sfpusim::card {

/// How the card reaches the host's memory.
struct HostMemory {
  void (*read)(uint64_t address, void* to, uint32_t size) = nullptr;
  void (*write)(uint64_t address, const void* from, uint32_t size) = nullptr;
};

/// A word of PCI configuration space. Only device 0 is there.
uint32_t pci_config(Arch arch, uint32_t device, uint32_t offset);

// The card chooses where its BARs are.
inline constexpr uint64_t bar0 = uint64_t{1} << 32;
inline constexpr uint64_t bar2 = uint64_t{2} << 32;
inline constexpr uint64_t bar4 = uint64_t{8} << 32;

inline constexpr uint64_t smallest_window = 1 << 20;

/// What a host's access reaches.
struct Route {
  std::span<uint8_t> registers;  ///< The block's own. If this is empty, the rest applies.
  uint32_t noc = 0;
  Coordinates node;
  Coordinates start;
  bool multicast = false;
  uint64_t address = 0;
};

class Pcie {
 public:
  explicit Pcie(Arch arch);

  HostMemory host;

  /// Whether this write sets a window up as it is already.
  [[nodiscard]] bool changes_no_window(uint64_t address, std::span<const uint8_t> from) const {
    const uint64_t at = address - window_settings;
    if (at >= windows_.size() - 8) return false;
    return from.size() == 8 ? std::memcmp(&windows_[at], from.data(), 8) == 0
                            : from.size() == 4 && std::memcmp(&windows_[at], from.data(), 4) == 0;
  }

  /// Throws Error unless all of the access lies in one window or block of registers.
  Route route(uint64_t address, size_t size);

  /// For requests from the NoC.
  void read_host(uint64_t address, std::span<uint8_t> to) const;
  void write_host(uint64_t address, std::span<const uint8_t> from) const;

 private:
  static constexpr uint64_t window_settings = bar0 + 0x1fc0'0000;

  [[nodiscard]] Route through_window(uint32_t window, int size_bits, uint64_t offset, size_t size) const;
  [[nodiscard]] uint64_t host_address(uint64_t address) const;

  bool blackhole_;
  std::array<uint8_t, 0x1000> windows_{};
  std::array<uint8_t, 0x4000> translation_{};  ///< BAR2.
  std::array<uint8_t, 0x400> niu_{};
};

}  // namespace sfpusim::card
