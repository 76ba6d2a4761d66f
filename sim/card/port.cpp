// The addresses that each processor sees in its own way: waiting for its thread, mailboxes, Tensix registers.
#include <algorithm>
#include <cstring>

#include "arch/address_map.hpp"
#include "sim/card/core.hpp"
#include "sim/card/replay.hpp"
#include "sim/tensix/registers/debug_reads.hpp"
#include "sim/tensix/registers/dst_window.hpp"

namespace sfpusim::card {
namespace {

using riscv::Access;

constexpr std::array<uint32_t, processor_count> threads_in_reach{tensix::thread_count, 1, 1, 1, 0};
constexpr size_t mailbox_capacity = 4;
constexpr uint32_t dst_window_size = 32 << 10;

// Blackhole's control and status registers.
constexpr uint32_t queue_status = 0xbc0;
constexpr uint32_t busy_status = 0xbc1;
constexpr uint32_t cycle_counter = 0xc00;

}  // namespace

Port::Port(Core& core, Processor which)
    : processor(which),
      core_(core),
      thread_(is_trisc() ? which - trisc0 : 0),
      owns_thread_(is_trisc() && !core.is_ethernet()),
      reach_(core.is_ethernet() ? 0 : threads_in_reach[which]),
      hart(core.arch, {core.l1().data(), 0, static_cast<uint32_t>(core.l1().size())},
           {local_ram_.data(), address::local_ram, address::local_ram_size(core.arch, owns_thread_)}) {}

riscv::Ram Port::code_at(uint32_t address) {
  const riscv::Ram l1{core_.l1().data(), 0, static_cast<uint32_t>(core_.l1().size())};
  const riscv::Ram code = processor == ncrisc && address >= l1.size ? core_.instruction_ram() : l1;
  if (!code.holds(address) || address % 4 != 0)
    fail(ErrorKind::input, "it jumps to address {:#010x}, where there is no code", address);
  return code;
}

uint32_t* Port::csr(uint32_t number) {
  if (core_.arch != Arch::blackhole) return nullptr;
  uint32_t& value = csrs_[number];
  if (number % 0x100 <= 2 && (number >> 8 == 0xb || number >> 8 == cycle_counter >> 8))
    value = number % 0x100 == 2 ? hart.instructions : hart.cycles();
  if (number == queue_status || number == busy_status)
    value = is_trisc() && !core_.tensix_.is_idle(thread_) ? 0x7ff : 0;
  return &value;
}

Access Port::block_at(uint32_t address) {
  blocked_at_ = address;
  return Access::blocked;
}

// Such an access gets here only in a replay.
inline bool Port::is_in_buffers(uint32_t address) const {
  return address < core_.l1().size() && address >= Meter::watched_l1;
}

Access Port::load(uint32_t address, uint32_t size, uint32_t& value) {
  if (is_in_buffers(address)) [[unlikely]] {
    return core_.noc_.replay->load(core_, *this, address & -size, size, value);
  }
  if (address - address::blackhole_dst < dst_window_size && core_.arch == Arch::blackhole && is_trisc()) {
    core_.tensix_.settle(thread_);
    value = tensix::read_dst_window(core_.tensix_.registers, thread_, address - address::blackhole_dst, size);
    return Access::passive;
  }
  const Access access = load_word(address & ~3U, value);
  if (is_metered() && access != Access::blocked)
    core_.meter->loaded(processor, {hart.x, hart.pc, address & ~3U, hart.code(), hart.local(), *core_.decoded_}, value);
  if (size < 4) value = value >> 8 * (address & -size & 3) & ((1U << 8 * size) - 1);
  return access;
}

Access Port::load_word(uint32_t address, uint32_t& value) {
  if (address >= address::gprs && processor != ncrisc) return load_tensix(address, value);
  if (address < Meter::watched_l1) {
    std::memcpy(&value, &core_.l1()[address], sizeof value);
  } else {
    value = core_.read_register(address);
  }
  return Access::passive;
}

Access Port::store(uint32_t address, uint32_t size, uint32_t value) {
  if (riscv::Shortcut* const way = shortcut(address, true)) {
    if (const Access access = way(*this, address, value); access != Access::declined) return access;
  }
  if (is_in_buffers(address)) [[unlikely]] {
    return core_.noc_.replay->store(core_, *this, address & -size, size, value);
  }
  const Access access = store_register(address, size, value);
  if (is_metered() && access != Access::blocked) core_.meter->stored(processor, address, value);
  return access;
}

inline Access Port::store_register(uint32_t address, uint32_t size, uint32_t value) {
  if (address >= address::mop_config && processor != ncrisc && !core_.is_ethernet()) {
    if (address - address::blackhole_dst >= dst_window_size || core_.arch != Arch::blackhole)
      return store_tensix(address & ~3U, value);
    core_.tensix_.settle(thread_);
    tensix::write_dst_window(core_.tensix_.registers, thread_, address - address::blackhole_dst, size, value);
    return Access::active;
  }
  if (address == address::feature_disable && is_trisc()) core_.tensix_.settle(thread_);
  core_.write_register(address & ~3U, value);
  return Access::active;
}

/// Blackhole can be set to hold such an access back until the instructions pushed before it are done.
bool Port::may_touch_registers() {
  tensix::Tensix& tensix = core_.tensix_;
  tensix.settle(thread_);
  const config::Location tracking = config::access_tracking.on(core_.arch);
  return tensix.is_idle(thread_) || tracking.of(tensix.registers.threads[thread_].config[tracking.word]) == 0;
}

/// BRISC sees the registers of all three threads, and a TRISC those of its own.
uint32_t* Port::gpr_at(uint32_t address) {
  const uint32_t index = (address - address::gprs) / 4;
  if (index >= (is_trisc() ? 64 : 3 * 64)) return nullptr;
  return &core_.tensix_.registers.threads[thread_ + index / 64].gpr[index % 64];
}

Access Port::load_tensix(uint32_t address, uint32_t& value) {
  tensix::Tensix& tensix = core_.tensix_;
  const tensix::Registers& registers = tensix.registers;
  value = 0;
  if (const uint32_t index = (address - address::semaphores) / 4; index < registers.semaphores.size()) {
    value = registers.semaphores[index].value;
    return Access::passive;
  }
  if (address == address::mop_done) return tensix.frontend(thread_).has_mop() ? block_at(address) : Access::passive;
  if (address == address::thread_done) {
    tensix.settle(thread_);
    return tensix.is_idle(thread_) ? Access::passive : block_at(address);
  }
  if (address - address::mailboxes < 0x4000) return load_mailbox(address, value);
  if (!may_touch_registers()) return block_at(address::thread_done);

  if (const uint32_t* gpr = gpr_at(address)) {
    value = *gpr;
  } else {
    const std::optional<uint32_t> word = tensix::read_config_window(registers, (address - address::config) / 4);
    value = word ? *word : core_.read_register(address);
  }
  return Access::passive;
}

Access Port::store_tensix(uint32_t address, uint32_t value) {
  tensix::Tensix& tensix = core_.tensix_;
  if (address == address::thread_done || address == address::mop_done) return Access::passive;
  if (const uint32_t index = (address - address::semaphores) / 4; index < tensix.registers.semaphores.size()) {
    tensix.settle(thread_);
    bit_set(value, 0) ? tensix.registers.semaphores[index].get() : tensix.registers.semaphores[index].post();
    return Access::active;
  }
  if (address - address::mailboxes < 0x4000) return store_mailbox(address, value);
  if (!may_touch_registers()) return block_at(address::thread_done);

  const uint32_t index = (address - address::config) / 4;
  const uint32_t bank_words = config::bank_words(core_.arch);
  if (uint32_t* gpr = gpr_at(address)) {
    *gpr = value;
  } else if (index < 2 * bank_words) {
    tensix.write_config(index / bank_words, index % bank_words, value);
  } else if (index < 3 * bank_words && core_.arch == Arch::blackhole) {
    for (const uint32_t bank : {0, 1}) tensix.write_config(bank, index % bank_words, value);
  } else {
    core_.write_register(address, value);
  }
  return Access::active;
}

Access Port::load_mailbox(uint32_t address, uint32_t& value) {
  std::vector<uint32_t>& mailbox = core_.mailboxes_[address >> 12 & 3][processor];
  value = mailbox.empty() ? 0 : 1;
  if (bit_set(address, 2)) return Access::passive;
  if (mailbox.empty()) return block_at(address);
  value = mailbox.front();
  mailbox.erase(mailbox.begin());
  return Access::active;
}

Access Port::store_mailbox(uint32_t address, uint32_t value) {
  size_t sent = 0;
  for (const std::vector<uint32_t>& mailbox : core_.mailboxes_[processor]) sent += mailbox.size();
  if (sent >= mailbox_capacity) return block_at(address);
  core_.tensix_.settle(thread_);
  core_.mailboxes_[processor][address >> 12 & 3].push_back(value);
  return Access::active;
}

std::string Port::awaited() const {
  if (state == State::blocked) {
    if (blocked_at_ - address::mailboxes >= 0x4000) return "its Tensix thread";
    return fmt::format("its mailbox with {}", name(static_cast<Processor>(blocked_at_ >> 12 & 3)));
  }
  const std::span<const riscv::Watch> watches = hart.watches();
  std::string what = "nothing, in an endless loop";
  for (const auto& [at, size, value, place] : watches) {
    if (const uint32_t offset = at - address::overlay; offset < Overlay::size) {
      if (core_.overlay_.counts_pushed(offset)) return fmt::format("tiles in circular buffer {}", offset >> 12);
      if (core_.overlay_.counts_popped(offset)) return fmt::format("room in circular buffer {}", offset >> 12);
    }
    if (at - address::noc < 0x2'0000) return fmt::format("answers on NoC {}", at >> 16 & 1);
    if (at - address::semaphores < 32) return fmt::format("Tensix semaphore {} to change from {}", at % 32 / 4, value);
    if (at - address::local_ram >= local_ram_.size()) {
      what = fmt::format("{} {:#x} to change from {}", at < address::local_ram ? "L1 address" : "register", at, value);
    }
  }
  return what;
}

}  // namespace sfpusim::card
