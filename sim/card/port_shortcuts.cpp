// What a processor does most: it pushes, polls counters, and sets its thread and the NoC up.
#include <bit>

#include "arch/address_map.hpp"
#include "sim/card/core.hpp"
#include "sim/tensix/thread/settings.hpp"

namespace sfpusim::card {
namespace {

using riscv::Access;

constexpr uint32_t page_size = 0x1'0000;

[[noreturn, gnu::noinline]] void refuse_push(uint32_t word) {
  fail(ErrorKind::input, "the word {:#010x} is no instruction that this processor can run", word);
}

}  // namespace

inline void Port::have_pushed(uint32_t count) {
  after_last_push_ = hart.cycles() + count;
  busy_since = hart.instructions;
}

/// The first word is pushed now, and each of the others a cycle later.
[[gnu::always_inline]] inline uint32_t Port::push_words(uint32_t to_thread, std::span<tensix::Pushed> words) {
  if (core_.tensix_faulted_) return block_at(address::push), 0;
  if (hart.call().kernels > core_.kernels_begun_ && is_trisc()) [[unlikely]] {
    core_.kernels_begun_ = hart.call().kernels;
    core_.tensix_.begin_kernel();
  }
  words[0] = words[0].after(hart.cycles() - after_last_push_);
  if (core_.meter) core_.meter->will_push(processor, to_thread);
  const size_t pushed = core_.tensix_.push(to_thread, words);
  if (core_.meter) core_.meter->pushed(to_thread, pushed);
  if (pushed == 0) return block_at(address::push), 0;
  have_pushed(pushed);
  return pushed;
}

/// Null while even a setting has to go through `push_words`.
[[gnu::always_inline]] inline const tensix::Context* Port::open_to_settings() {
  if (!owns_thread_ || core_.tensix_faulted_ || hart.call().kernels > core_.kernels_begun_) return nullptr;
  return core_.tensix_.open_to_settings(thread_);
}

uint32_t Port::push(std::span<const uint32_t> words) {
  uint32_t count = 0;
  if (const tensix::Context* context = open_to_settings()) {
    while (count < words.size() && tensix::apply_setting(std::rotr(words[count], 2), *context)) ++count;
  }
  return count == 0 ? push_code(words) : (have_pushed(count), count);
}

[[gnu::noinline]] uint32_t Port::push_code(std::span<const uint32_t> words) {
  if (reach_ == 0 || words[0] == 0) refuse_push(words[0]);
  const uint32_t pc = hart.pc;
  pushing_[0] = tensix::Pushed::of(std::rotr(words[0], 2), pc);
  uint32_t count = 1;
  for (; count < words.size() && words[count] != 0; ++count)
    pushing_[count] = tensix::Pushed::of(std::rotr(words[count], 2), pc + 4 * count);
  return push_words(thread_, std::span(pushing_).first(count));
}

inline Access Port::store_pushed(uint32_t address, uint32_t value) {
  const uint32_t further = (address - address::push) / page_size;
  if (further >= reach_) return Access::declined;
  const tensix::Context* context = open_to_settings();
  if (context == nullptr || !tensix::apply_setting(value, *context)) return push_value(thread_ + further, value);
  have_pushed(1);
  return Access::active;
}

[[gnu::noinline]] Access Port::push_value(uint32_t to_thread, uint32_t value) noexcept {
  pushing_[0] = tensix::Pushed::of(value, hart.pc);
  return hart.guarded(
      [&] { return push_words(to_thread, std::span(pushing_).first(1)) != 0 ? Access::active : Access::blocked; });
}

[[gnu::noinline]] Access Port::meter_store(uint32_t address, uint32_t value) noexcept {
  return hart.guarded([&] { return core_.meter->stored(processor, address, value), Access::active; });
}

inline Access Port::have_stored(uint32_t address, uint32_t value) {
  return is_metered() ? meter_store(address, value) : Access::active;
}

inline bool Port::is_at_ease() const {
  return owns_thread_ && core_.tensix_.is_idle(thread_) && core_.tensix_.is_settled(thread_);
}

inline Access Port::load_overlay(uint32_t address, uint32_t& value) {
  if (address - address::overlay >= Overlay::size || is_metered()) return Access::declined;
  value = core_.overlay_.load(address - address::overlay);
  return Access::passive;
}

inline Access Port::store_overlay(uint32_t address, uint32_t value) {
  if (address - address::overlay >= Overlay::size || (core_.meter && value != 0)) return Access::declined;
  core_.overlay_.store(address - address::overlay, value);
  return have_stored(address, value);
}

inline Access Port::load_niu(uint32_t address, uint32_t& value) {
  if (address - address::noc >= 2 * page_size || is_metered()) return Access::declined;
  value = core_.nius_[address / page_size % 2].load(address % page_size);
  return Access::passive;
}

inline Access Port::store_niu(uint32_t address, uint32_t value) {
  Niu& niu = core_.nius_[address / page_size % 2];
  if (address - address::noc >= 2 * page_size || niu.sends(address % page_size)) return Access::declined;
  niu.store(address % page_size, value);
  return Access::active;
}

inline Access Port::load_done(uint32_t address, uint32_t& value) {
  if ((address != address::thread_done && address != address::mop_done) || !is_at_ease() || is_metered())
    return Access::declined;
  value = 0;
  return Access::passive;
}

inline Access Port::store_done(uint32_t address, uint32_t /*value*/) {
  const bool is_there = address == address::thread_done || address == address::mop_done;
  return is_there && owns_thread_ && !is_metered() ? Access::passive : Access::declined;
}

inline Access Port::store_mop(uint32_t address, uint32_t value) {
  const uint32_t index = (address - address::mop_config) / 4;
  auto& words = core_.tensix_.frontend(thread_).mop.config;
  if (index >= words.size() || !owns_thread_) return Access::declined;
  words[index] = value;
  return Access::active;
}

inline Access Port::store_gpr(uint32_t address, uint32_t value) {
  const uint32_t index = (address - address::gprs) / 4;
  if (index >= 64 || !is_at_ease()) return Access::declined;
  core_.tensix_.registers.threads[thread_].gpr[index] = value;
  return have_stored(address, value);
}

inline Access Port::store_config(uint32_t address, uint32_t value) {
  const uint32_t index = (address - address::config) / 4;
  if (!tensix::is_plain_config(core_.arch, index) || !is_at_ease()) return Access::declined;
  core_.tensix_.registers.config[0][index] = value;
  return have_stored(address, value);
}

riscv::Shortcut* Port::shortcut(uint32_t address, bool stores) const {
  constexpr auto to = []<auto way>()->riscv::Shortcut* {
    return
        [](Device& port, uint32_t at, uint32_t& value) noexcept { return (static_cast<Port&>(port).*way)(at, value); };
  };
  const auto either = [&]<auto load, auto store>() { return stores ? to.operator()<store>() : to.operator()<load>(); };
  if (address - address::overlay < Overlay::size) return either.operator()<&Port::load_overlay, &Port::store_overlay>();
  if (address - address::noc < 2 * page_size) return either.operator()<&Port::load_niu, &Port::store_niu>();
  if (address - address::thread_done < 8) return either.operator()<&Port::load_done, &Port::store_done>();
  if (!stores) return nullptr;
  if (address - address::push < tensix::thread_count * page_size) return to.operator()<&Port::store_pushed>();
  if (address - address::mop_config < page_size) return to.operator()<&Port::store_mop>();
  if (address - address::gprs < page_size) return to.operator()<&Port::store_gpr>();
  return address - address::config < page_size ? to.operator()<&Port::store_config>() : nullptr;
}

}  // namespace sfpusim::card
