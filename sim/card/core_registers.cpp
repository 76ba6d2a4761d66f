// The part of a core's address space that its processors, its coprocessor and the NoC all see alike.
#include <cstring>

#include "arch/address_map.hpp"
#include "sim/card/core.hpp"
#include "sim/card/noc.hpp"
#include "sim/tensix/registers/debug_reads.hpp"

namespace sfpusim::card {
namespace {

constexpr std::array<int, processor_count> reset_bits{11, 12, 13, 14, 18};

// Wormhole keeps its processors' start addresses in the Tensix configuration.
constexpr uint32_t wormhole_trisc_start = 158;
constexpr uint32_t wormhole_ncrisc_start = 162;
constexpr std::array<uint32_t, processor_count> default_starts{0, 0x6000, 0xa000, 0xe000, 0x1'2000};

/// The mover's queue is empty, with room for four commands.
constexpr uint32_t tdma_idle = 0x428;

// Debug registers that give what the coprocessor holds, each after the register that chooses it.
constexpr uint32_t debug_config_index = address::debug + 0x58;
constexpr uint32_t debug_config_data = address::debug + 0x78;
constexpr uint32_t debug_array_command = address::debug + 0x64;
constexpr uint32_t debug_array_data = address::debug + 0x6c;
// These have no documentation to follow.
constexpr uint32_t debug_bus_data = address::debug + 0x5c;
constexpr uint32_t debug_sticky_bits = address::debug + 0xb4;

bool is_plain(uint32_t address, bool ethernet) {
  return address - address::tdma < 0x4000 || (ethernet && address - 0xffb9'0000 < 0x3'0000);
}

}  // namespace

uint32_t& Core::plain_register(uint32_t address) {
  return reinterpret_cast<uint32_t*>(plain_registers_.bytes().data())[(address - address::tdma) / 4];
}

uint32_t Core::read_register(uint32_t address) {
  if (address - address::overlay < Overlay::size) return overlay_.load(address - address::overlay);
  if (address - address::noc < 0x2'0000) return nius_[address >> 16 & 1].load(address % 0x1'0000);
  if (address == address::soft_reset) return soft_reset_;
  if (address == address::tdma_status) return tdma_idle;
  if (address - address::wall_clock_low <= 8)
    return (running_ != nullptr ? running_ : ports_.data())->wall_clock >>
           (address == address::wall_clock_low ? 0 : 32);
  if (!is_plain(address, is_ethernet()))
    fail(ErrorKind::input, "there is nothing to read at address {:#010x}", address);
  if (address < address::debug) return tensix_.packers.read_tdma_register(address);
  if (const std::optional<uint32_t> value = read_debug_register(address)) return *value;
  const Port& port = running_ != nullptr ? *running_ : ports_[brisc];
  note({port.processor, port.hart.pc,
        fmt::format("what the debug register {:#010x} shows is not simulated, and reads as 0 here", address)});
  return 0;
}

std::optional<uint32_t> Core::read_debug_register(uint32_t address) {
  switch (address) {
    case debug_config_data:
      return tensix::read_config_window(tensix_.registers, plain_register(debug_config_index) & 0x7ff);
    case debug_array_data: return tensix::read_debug_array(tensix_.registers, plain_register(debug_array_command));
    case debug_bus_data:
    case debug_sticky_bits: return std::nullopt;
    default: return plain_register(address);
  }
}

void Core::write_register(uint32_t address, uint32_t value) {
  if (const uint32_t offset = address - address::overlay; offset < Overlay::size) {
    const bool counts_tiles = overlay_.counts_pushed(offset) || overlay_.counts_popped(offset);
    // Firmware clears the counters between kernels.
    if (meter && counts_tiles && value != 0) meter->counted(address, value);
    return overlay_.store(offset, value);
  }
  if (address - address::noc < 0x2'0000) return write_niu(address, value);
  if (address == address::soft_reset) return set_soft_reset(value);
  if (address == address::tdma_command) return run_tdma_command(value);
  if (!is_plain(address, is_ethernet()))
    fail(ErrorKind::input, "there is nothing to write to at address {:#010x}", address);
  if (address == address::feature_disable) tensix_.registers.dst.narrow_is_wide = bit_set(value, 11);
  if (address < address::debug) tensix_.packers.write_tdma_register(address, value);
  plain_register(address) = value;
}

void Core::write_niu(uint32_t address, uint32_t value) {
  Niu& niu = nius_[address >> 16 & 1];
  if (!niu.store(address % 0x1'0000, value)) return;
  Port& port = running_ != nullptr ? *running_ : ports_[brisc];
  port.busy_since = port.hart.instructions;
  NocRequest request = niu.take_request(address % 0x1'0000);
  if (meter && port.hart.call().in_kernel) meter->sent(port.processor, request);
  noc_.send(*this, request, port.processor, port.hart.pc);
}

void Core::run_tdma_command(uint32_t command) {
  const auto parameter = [&](uint32_t i) { return plain_register(address::tdma + 4 * i); };
  if ((command & 0xff) == 0x66) {
    const std::array words{parameter(2), parameter(3)};
    if (parameter(0) >= l1_.size())
      fail(ErrorKind::input, "the mover writes to {:#x}, which is outside L1", parameter(0));
    return write(parameter(0), {reinterpret_cast<const uint8_t*>(words.data()), bit_set(command, 8) ? 8U : 4U});
  }
  if ((command & 0xff) != 0x40) return;
  if (!bit_set(command, 31))
    return tensix_.move({parameter(0) << 4, parameter(1) << 4, (parameter(2) & 0xffff) << 4, parameter(3) % 4});
  tensix_.move({(plain_register(address::tdma_l1_base) + bit_field(command, 15, 8)) << 4,
                bit_field(command, 23, 16) << 4, bit_field(command, 29, 24) << 4, bit_set(command, 30) ? 3U : 1U});
}

uint32_t Core::start_of(Processor processor) {
  if (is_ethernet()) return plain_register(address::blackhole_ethernet_start + 8 * processor);
  if (processor == brisc) return 0;
  const auto word = [&](uint32_t i) {
    if (arch == Arch::wormhole)
      return tensix_.registers.config[0][(processor == ncrisc ? wormhole_ncrisc_start : wormhole_trisc_start) + i];
    return plain_register((processor == ncrisc ? address::blackhole_ncrisc_start : address::blackhole_trisc_start) +
                          4 * i);
  };
  const int own = processor == ncrisc ? 0 : processor - trisc0;
  return bit_set(word(processor == ncrisc ? 1 : 3), own) ? word(own) : default_starts[processor];
}

void Core::set_soft_reset(uint32_t value) {
  soft_reset_ = value;
  const size_t count = !is_ethernet() ? ports_.size() : arch == Arch::blackhole ? 2 : 1;
  for (Port& port : std::span(ports_).first(count)) {
    if (bit_set(value, reset_bits[port.processor])) {
      port.state = Port::State::in_reset;
    } else if (port.state == Port::State::in_reset) {
      // Wormhole's NCRISC enters a kernel by being reset into its instruction RAM.
      const uint32_t start = start_of(port.processor);
      port.hart.restart(start, instruction_ram().holds(start));
      port.state = Port::State::ready;
    }
  }
}

void Core::read(uint64_t address, std::span<uint8_t> to) {
  if (address + to.size() <= l1_.size()) return void(std::memmove(to.data(), &l1_[address], to.size()));
  if (address < address::local_ram || address >> 32 != 0)
    fail(ErrorKind::input, "the {} bytes at {:#x} are outside the L1 of {}", to.size(), address, name());
  for (size_t i = 0; i < to.size(); i += 4) {
    const uint32_t value = read_register((address + i) & ~3U);
    std::memcpy(&to[i], &value, std::min<size_t>(4, to.size() - i));
  }
}

void Core::write(uint64_t address, std::span<const uint8_t> from) {
  if (address + from.size() <= l1_.size()) return void(std::memmove(&l1_[address], from.data(), from.size()));
  if (address < address::local_ram || address >> 32 != 0)
    fail(ErrorKind::input, "the {} bytes at {:#x} are outside the L1 of {}", from.size(), address, name());
  for (size_t i = 0; i < from.size(); i += 4) {
    uint32_t value = 0;
    std::memcpy(&value, &from[i], std::min<size_t>(4, from.size() - i));
    write_register((address + i) & ~3U, value);
  }
}

}  // namespace sfpusim::card
