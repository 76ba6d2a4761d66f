// Runs RV32 code on a card, without ttnn.
#pragma once

#include "arch/address_map.hpp"
#include "sim/card/card.hpp"
#include "tests/support/rv32.hpp"

namespace sfpusim::rv32 {

inline constexpr uint32_t go = 0x400;
inline constexpr uint32_t kernel = 0x1000;
inline constexpr uint32_t buffer = 0x8000;
inline constexpr uint32_t write_acks = address::noc + 0x204;
inline constexpr uint32_t read_answers = address::noc + 0x208;

/// A host that drives the card through window 0, with a firmware that calls the kernel each time that `go` is set.
struct Driver {
  Arch arch;
  card::Card card;
  uint64_t bar0;
  bool writes_on = false;  ///< It tries Card::write_on first.
  size_t written_on = 0;

  explicit Driver(Arch chip, size_t threads = 1, int harvested = 0)
      : Driver(card::CardSettings{.board = {chip, harvested}, .threads = threads}) {}
  explicit Driver(const card::CardSettings& settings)
      : arch(settings.board.arch),
        card(settings),
        bar0(uint64_t{card::pci_config(arch, 0, 0x14)} << 32 | (card::pci_config(arch, 0, 0x10) & ~15U)) {}

  [[nodiscard]] bool blackhole() const { return arch == Arch::blackhole; }
  [[nodiscard]] uint32_t worker(uint32_t x, uint32_t y) const {
    return blackhole() ? (1 + x) | (2 + y) << 6 : (18 + x) | (18 + y) << 6;
  }
  [[nodiscard]] uint32_t dram() const { return blackhole() ? 17 | 12 << 6 : 0; }

  void send(uint64_t address, std::span<const uint8_t> bytes) {
    if (!writes_on || !card.write_on(address, bytes)) return card.write(address, bytes);
    ++written_on;
  }
  uint64_t aim(uint32_t node, uint32_t address) {
    const int bits = blackhole() ? 21 : 20;
    const std::array<uint64_t, 2> window{address >> bits | uint64_t{node} << (blackhole() ? 43 : 16), 0};
    const std::span setting(reinterpret_cast<const uint8_t*>(window.data()), 12);
    send(bar0 + 0x1fc0'0000, setting.first(8));
    if (blackhole()) send(bar0 + 0x1fc0'0008, setting.last(4));
    return bar0 + address % (1 << bits);
  }
  void write(uint32_t node, uint32_t address, const std::vector<uint32_t>& words) {
    send(aim(node, address), {reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()});
  }
  uint32_t read(uint32_t node, uint32_t address) {
    uint32_t value = 0;
    card.read(aim(node, address), {reinterpret_cast<uint8_t*>(&value), 4});
    card.advance();
    return value;
  }

  void boot(uint32_t node) {
    write(node, 0, Code().await(go, 1).call(kernel).store(go, 0).branch(0, zero, zero, 0).words);
    write(node, address::soft_reset, {0x4'7000});
    card.advance();
  }
  void launch(uint32_t node, Code code) {
    write(node, kernel, code.ret().words);
    write(node, go, {1});
  }
  bool finishes(uint32_t node, int polls = 2000) {
    while (read(node, go) != 0 && polls > 0) --polls;
    return polls > 0;
  }

  /// `far` is the other end's coordinates, or both corners of a multicast.
  Code& request(Code& code, uint32_t control, uint32_t far, uint32_t there, uint32_t here, uint32_t size,
                uint32_t data = 0) const {
    const bool writes = (control & 0b1011) == 0b0010;
    const uint32_t remote = address::noc + (writes ? 0xc : 0);
    code.store(remote, there).store(remote + (blackhole() ? 8 : 4), blackhole() ? far : far << 4);
    code.store(address::noc + (writes ? 0 : 0xc), here)
        .store(address::noc + 0x1c, control)
        .store(address::noc + 0x20, size);
    return code.store(address::noc + (blackhole() ? 0x28 : 0x24), data)
        .store(address::noc + (blackhole() ? 0x40 : 0x28), 1);
  }
};

}  // namespace sfpusim::rv32
