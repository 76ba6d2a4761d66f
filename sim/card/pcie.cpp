#include "sim/card/pcie.hpp"

#include <cstring>

#include "base/error.hpp"
#include "sim/card/arc.hpp"

namespace sfpusim::card {
namespace {

// Within BAR0.
constexpr uint64_t blackhole_niu = 0x1fd0'4000;
constexpr uint64_t arc_memory = 0x1fe8'0000;
constexpr uint64_t arc_registers = 0x1ff0'0000;
constexpr uint64_t bar0_size = 0x2000'0000;
constexpr uint64_t wormhole_bar4_in_bar0 = 0x1e00'0000;

struct WindowRun {
  uint32_t count;
  int size_bits;
};
constexpr std::array<WindowRun, 3> wormhole_windows{{{156, 20}, {10, 21}, {20, 24}}};
constexpr std::array<WindowRun, 1> blackhole_windows{{{202, 21}}};
constexpr WindowRun blackhole_wide_windows{8, 32};

template <class T, size_t n>
T field_at(const std::array<uint8_t, n>& bytes, size_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

}  // namespace

uint32_t pci_config(Arch arch, uint32_t device, uint32_t offset) {
  constexpr uint32_t wide_memory_bar = 4;
  if (device != 0) return ~0U;
  if (offset == 0) return arch == Arch::blackhole ? 0xb140'1e52 : 0x401e'1e52;
  if (offset < 0x10 || offset >= 0x28) return 0;
  const uint64_t bar = std::array{bar0, bar2, bar4}[(offset - 0x10) / 8] | wide_memory_bar;
  return static_cast<uint32_t>(bar >> (offset % 8 < 4 ? 0 : 32));
}

Pcie::Pcie(Arch arch) : blackhole_(arch == Arch::blackhole) {
  niu_[0x101] = 1 << 6;  // Bit 14 of NIU_CFG_0: coordinates are translated.
}

// From bit 0: the address's high bits, four coordinates of six bits, the NoC, and whether it is a multicast.
Route Pcie::through_window(uint32_t window, int size_bits, uint64_t offset, size_t size) const {
  if ((offset + size - 1) >> size_bits != 0)
    fail(ErrorKind::input, "the host's access runs off the end of window {}", window);
  const size_t first = window * (blackhole_ ? 12 : 8);
  const auto low = field_at<uint64_t>(windows_, first);
  const uint64_t high = field_at<uint32_t>(windows_, first + 8);
  const int address_bits = (blackhole_ ? 64 : 36) - size_bits;
  const auto fields = static_cast<uint32_t>(low >> address_bits | high << (64 - address_bits));
  return {.noc = fields >> 24 & 1,
          .node = coordinates_in(fields),
          .start = coordinates_in(fields >> 12),
          .multicast = (fields >> (blackhole_ ? 26 : 25) & 1) != 0,
          .address = (low & ((uint64_t{1} << address_bits) - 1)) << size_bits | offset};
}

Route Pcie::route(uint64_t address, size_t size) {
  const auto within = [&](std::span<uint8_t> block, uint64_t at) {
    return at < block.size() && size <= block.size() - at ? block.subspan(at, size) : std::span<uint8_t>();
  };
  if (const std::span<uint8_t> settings = within(windows_, address - window_settings); !settings.empty())
    return {settings};
  const uint64_t wide = address - bar4;
  if (blackhole_ && wide >> blackhole_wide_windows.size_bits < blackhole_wide_windows.count) {
    return through_window(blackhole_windows[0].count + (wide >> 32), blackhole_wide_windows.size_bits,
                          wide % (uint64_t{1} << 32), size);
  }
  const uint64_t offset =
      !blackhole_ && wide < bar0_size - wormhole_bar4_in_bar0 ? wide + wormhole_bar4_in_bar0 : address - bar0;
  uint64_t rest = offset;
  uint32_t window = 0;
  for (const auto& [count, size_bits] : blackhole_ ? std::span<const WindowRun>(blackhole_windows) : wormhole_windows) {
    if (rest >> size_bits < count)
      return through_window(window + (rest >> size_bits), size_bits, rest % (1 << size_bits), size);
    rest -= uint64_t{count} << size_bits;
    window += count;
  }

  for (const std::span<uint8_t> block : {within(windows_, bar0 + offset - window_settings),
                                         within(translation_, address - bar2), within(niu_, offset - blackhole_niu)}) {
    if (!block.empty()) return {block};
  }
  if (offset < arc_memory || offset >= bar0_size)
    fail(ErrorKind::input, "the host reaches PCIe address {:#x}, where the card has nothing", address);
  return {
      .node = blackhole_ ? Coordinates{8, 0} : Coordinates{0, 10},
      .address = offset < arc_registers ? Arc::memory + offset - arc_memory : Arc::registers + offset - arc_registers};
}

// The top bits of a NoC address only choose how it is sent. Then any of 16 regions may move it.
uint64_t Pcie::host_address(uint64_t address) const {
  if (host.read == nullptr || host.write == nullptr)
    fail(ErrorKind::input, "it reaches for host memory, and the host has offered none");
  const uint64_t offset = address % (uint64_t{1} << (blackhole_ ? 58 : 32));
  for (size_t region = blackhole_ ? 0x1000 : 0x1200, end = region + 16 * 0x200; region < end; region += 0x200) {
    const auto base = field_at<uint64_t>(translation_, region + 8);
    const uint64_t limit_high = field_at<uint32_t>(translation_, region + (blackhole_ ? 0x20 : 0xc));
    const uint64_t limit = limit_high << 32 | field_at<uint32_t>(translation_, region + 0x10);
    const bool enabled = field_at<uint32_t>(translation_, region + 4) >> 31 != 0;
    if (enabled && offset >= base && offset <= limit)
      return field_at<uint64_t>(translation_, region + 0x14) + offset - base;
  }
  return offset;
}

void Pcie::read_host(uint64_t address, std::span<uint8_t> to) const {
  const uint64_t there = host_address(address);
  host.read(there, to.data(), static_cast<uint32_t>(to.size()));
}

void Pcie::write_host(uint64_t address, std::span<const uint8_t> from) const {
  const uint64_t there = host_address(address);
  host.write(there, from.data(), static_cast<uint32_t>(from.size()));
}

}  // namespace sfpusim::card
