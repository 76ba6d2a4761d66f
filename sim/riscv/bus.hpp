// What a hart can reach: RAM, which it reads and writes itself, and a device for everything else.
#pragma once

#include <cstdint>
#include <span>

namespace sfpusim::riscv {

/// `base` and `size` are multiples of 4.
struct Ram {
  uint8_t* bytes = nullptr;
  uint32_t base = 0;
  uint32_t size = 0;

  [[nodiscard]] bool holds(uint32_t address) const { return address - base < size; }
  [[nodiscard]] uint8_t* at(uint32_t address) const { return bytes + (address - base); }
};

enum class Access : uint8_t {
  passive,   ///< Done, and doing it again at once would change nothing.
  active,    ///< Done, with a side effect.
  blocked,   ///< Nothing has changed, and the instruction will run again.
  declined,  ///< Only from a shortcut: nothing has changed, and the access must go the usual way.
};

inline constexpr uint32_t longest_push = 32;

class Device;

/// Loads or stores a word as the device would, but only in one part of its address space, and so with less to decide.
/// It changes `value` only by a load that is done.
using Shortcut = Access(Device&, uint32_t address, uint32_t& value) noexcept;

/// Any of these may throw Error for an address that has nothing behind it.
class Device {
 public:
  virtual ~Device() = default;

  virtual Access load(uint32_t address, uint32_t size, uint32_t& value) = 0;
  virtual Access store(uint32_t address, uint32_t size, uint32_t value) = 0;

  /// Null if there is none. Translated code keeps it, and tries it at any address, with any device of this class.
  [[nodiscard]] virtual Shortcut* shortcut(uint32_t /*address*/, bool /*stores*/) const { return nullptr; }

  /// Adjacent Tensix instructions as code holds them, rotated left by 2. The first is at the hart's pc, and each takes
  /// a cycle from its present one. Returns how many were accepted.
  virtual uint32_t push(std::span<const uint32_t> words) = 0;

  /// The code round an address. An empty answer stops the hart, as blocked.
  virtual Ram code_at(uint32_t address) = 0;

  /// A control and status register, or null if the hart has none.
  virtual uint32_t* csr(uint32_t /*number*/) { return nullptr; }
};

}  // namespace sfpusim::riscv
