// One of a core's RISC-V processors: RV32IM with Zba, Zbb and Zaamo, and Tensix instructions inline in its code.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>

#include "arch/costs.hpp"
#include "sim/riscv/bus.hpp"
#include "sim/riscv/decode.hpp"
#include "sim/riscv/idle_loop.hpp"

namespace sfpusim::riscv {

class Translator;

class Hart {
 public:
  enum class Stop : uint8_t { budget, blocked, parked };

  /// Where a stretch of instructions has led.
  struct Exit {
    enum Why : uint32_t { onward, backward, blocked, untranslated };  // NOLINT(performance-enum-size): half a register.

    uint32_t pc;
    Why why;
  };

  /// The call that firmware made last. Firmware calls nothing but a kernel through a pointer.
  struct Call {
    Gprs x{};
    uint32_t returns_to = 0;
    uint32_t entry = 0;  ///< Of the last kernel.
    bool in_kernel = false;
    uint64_t kernels = 0;  ///< How many it has entered.
  };

  Hart(Arch arch, Ram shared, Ram local)
      : costs_(&chip_costs(arch)), shared_(shared), loadable_(shared), storable_(shared), local_(local) {}

  Gprs x{};
  uint32_t pc = 0;  ///< While a device is called, and after an Error, the instruction that is running.
  uint64_t instructions = 0;
  uint64_t stalls = 0;  ///< The cycles beyond one for each instruction.

  [[nodiscard]] uint64_t cycles() const { return instructions + stalls; }

  /// Stops at the first jump after `budget` instructions, if nothing else has stopped it. A translator changes nothing
  /// but the speed.
  Stop run(Device& device, DecodeCache& cache, uint64_t budget, Translator* translator = nullptr);

  /// Leaves reset at `start`. With `as_kernel`, that counts as the last call's work.
  void restart(uint32_t start, bool as_kernel = false);

  /// For work that translated code calls, through which no exception can pass. If it throws, the access is blocked, and
  /// `run` throws in its place.
  template <class Work>
  Access guarded(Work work) noexcept {
    try {
      return work();
    } catch (...) {
      return keep_failure();
    }
  }

  /// For a parked hart: whether anything that it polls has changed.
  bool is_woken(Device& device) const {
    for (const Watch& watch : idle_.watches()) {
      if (watch.place != nullptr ? watch.has_changed_in_ram() : has_changed(watch, device)) return true;
    }
    return false;
  }
  [[nodiscard]] std::span<const Watch> watches() const { return idle_.watches(); }

  /// From now on, kernels' loads from this much of the start of shared RAM go to the device.
  void divert_loads(uint32_t size) { diverted_loads_ = size, find_loadable(); }
  /// From now on, loads and stores in shared RAM from this address up go to the device. ~0 ends that.
  void divert_from(uint32_t address) {
    storable_.size = std::min(address - shared_.base, shared_.size), find_loadable();
  }
  /// What it is running from.
  [[nodiscard]] const Ram& code() const { return code_; }
  [[nodiscard]] const Ram& shared() const { return shared_; }
  [[nodiscard]] const Ram& local() const { return local_; }

  /// The part of `cycles()` that was spent in kernels.
  [[nodiscard]] uint64_t kernel_cycles() const { return kernel_cycles_ + (call_.in_kernel ? cycles() : 0); }
  [[nodiscard]] const Call& call() const { return call_; }
  /// Goes on as if the kernel had returned.
  void abandon_kernel();

 private:
  friend class Translator;
  friend class X86Code;

  [[nodiscard]] uint8_t* ram_at(uint32_t address) const { return ram_at(address, shared_); }
  [[nodiscard]] uint8_t* ram_at(uint32_t address, const Ram& shared) const {
    if (local_.holds(address)) return local_.at(address);
    return shared.holds(address) ? shared.at(address) : nullptr;
  }

  void find_loadable() {
    const uint32_t skipped = call_.in_kernel ? diverted_loads_ : 0;
    loadable_ = {shared_.bytes + skipped, shared_.base + skipped, storable_.size - skipped};
  }

  /// Up to the first jump.
  Exit interpret(DecodeCache& cache);
  template <class T>
  Access load(uint32_t address, uint32_t rd);
  template <class T>
  Access store(uint32_t address, uint32_t value);
  void run_atomic(const Decoded& in);
  void access_csr(const Decoded& in);
  uint32_t push();
  bool is_predicted(uint32_t at, bool taken, uint32_t offset);
  void set_in_kernel(bool in_kernel);
  void note_jump(uint32_t word, uint32_t target);

  static bool has_changed(const Watch& watch, Device& device);

  // What a translated block calls, once it has brought `pc` and `instructions` up to date.
  using BlockAccess = Access(Hart*, uint32_t address, uint32_t rd_or_value);
  static BlockAccess* access_for_block(Kind kind);
  static Access push_for_block(Hart* hart, uint32_t length);
  static uint32_t jump_for_block(Hart* hart, uint32_t target, uint32_t word);
  Access keep_failure() noexcept;

  const ChipCosts* costs_;
  Ram shared_;
  Ram loadable_;
  Ram storable_;
  Ram local_;
  Ram code_;
  uint32_t diverted_loads_ = 0;
  Device* device_ = nullptr;
  uint64_t limit_ = 0;
  std::exception_ptr failure_;
  Call call_;
  IdleLoop idle_;
  uint64_t kernel_cycles_ = 0;                 ///< In a kernel, less the cycle at which it began.
  std::array<uint8_t, 1 << 10> last_taken_{};  ///< A bit for each branch.
};

template <class T>
[[gnu::always_inline]] inline Access Hart::load(uint32_t address, uint32_t rd) {
  uint32_t value = 0;
  const Access access = device_->load(address, sizeof(T), value);
  if (access != Access::blocked) x[rd] = static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): as lb does.
  if (access == Access::passive && idle_.is_watching())
    idle_.loaded({address, sizeof(T), value, ram_at(address & -sizeof(T))});
  return access;
}

template <class T>
Access Hart::store(uint32_t address, uint32_t value) {
  return device_->store(address, sizeof(T), static_cast<T>(value));
}

}  // namespace sfpusim::riscv
