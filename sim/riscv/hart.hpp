// One of a core's RISC-V processors: RV32IM with Zba, Zbb and Zaamo, and Tensix instructions inline in its code.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>

#include "arch/costs.hpp"
#include "sim/riscv/bus.hpp"
#include "sim/riscv/decode.hpp"
#include "sim/riscv/idle_loop.hpp"

namespace sfpusim::riscv {

class Hart {
 public:
  enum class Stop : uint8_t { budget, blocked, parked };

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
  uint64_t cycles = 0;
  uint64_t instructions = 0;

  /// Stops at the first jump after `budget` instructions, if nothing else has stopped it.
  Stop run(Device& device, DecodeCache& cache, uint64_t budget);

  /// Leaves reset at `start`. With `as_kernel`, that counts as the last call's work.
  void restart(uint32_t start, bool as_kernel = false);

  /// For a parked hart: whether anything that it polls has changed.
  bool is_woken(Device& device) const;
  [[nodiscard]] std::span<const Watch> watches() const { return idle_.watches(); }

  /// From now on, loads from this much of the start of shared RAM go to the device.
  void divert_loads(uint32_t size) { loadable_ = {shared_.bytes + size, shared_.base + size, shared_.size - size}; }
  /// From now on, loads and stores in shared RAM from this address up go to the device. ~0 ends that.
  void divert_from(uint32_t address) {
    storable_.size = std::min(address - shared_.base, shared_.size);
    loadable_.size = storable_.size - (loadable_.base - shared_.base);
  }
  [[nodiscard]] const Ram& local() const { return local_; }

  /// The part of `cycles` that was spent in kernels.
  [[nodiscard]] uint64_t kernel_cycles() const { return kernel_cycles_ + (call_.in_kernel ? cycles : 0); }
  [[nodiscard]] const Call& call() const { return call_; }
  /// Goes on as if the kernel had returned.
  void abandon_kernel();

 private:
  [[nodiscard]] uint8_t* ram_at(uint32_t address) const { return ram_at(address, shared_); }
  [[nodiscard]] uint8_t* ram_at(uint32_t address, const Ram& shared) const {
    if (local_.holds(address)) return local_.at(address);
    return shared.holds(address) ? shared.at(address) : nullptr;
  }

  /// False if the device is not ready.
  template <class T>
  bool load(Device& device, const Decoded& in, uint32_t address);
  template <class T>
  bool store(Device& device, uint32_t address, T value);
  void run_atomic(const Decoded& in);
  void access_csr(Device& device, const Decoded& in);
  uint32_t push(Device& device);
  bool is_predicted(uint32_t at, bool taken, uint32_t offset);
  void set_in_kernel(bool in_kernel);
  void note_jump(const Decoded& in, uint32_t at, uint32_t target);

  const ChipCosts* costs_;
  Ram shared_;
  Ram loadable_;
  Ram storable_;
  Ram local_;
  Ram code_;
  IdleLoop idle_;
  Call call_;
  uint64_t kernel_cycles_ = 0;  ///< In a kernel, less the cycle at which it began.
  std::bitset<1 << 13> last_taken_;
};

}  // namespace sfpusim::riscv
