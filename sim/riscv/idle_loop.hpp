// Proves that a hart is only polling, so that it can be parked until something that it reads has changed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace sfpusim::riscv {

using Gprs = std::array<uint32_t, 33>;

struct Watch {
  uint32_t address = 0;
  uint32_t size = 0;
  uint32_t value = 0;
  const uint8_t* place = nullptr;  ///< Null for a device.

  [[nodiscard]] bool has_changed_in_ram() const {
    if (size == 1) return *place != value;
    return std::memcmp(place, &value, 2) != 0 || (size == 4 && std::memcmp(place, &value, 4) != 0);
  }
};

/// A hart that comes back to a backward jump with the same registers, having changed nothing, will do so for as long as
/// its loads give the same values. The state to compare with is taken again at ever longer intervals (Brent's method),
/// so loops of any shape are found. Only the start of each interval is compared, so a long counted loop costs little.
/// A loop that is found goes round once more while its loads are noted, which only the interpreter can do.
/// Where one was found before, they are noted from the start.
class IdleLoop {
 public:
  static constexpr uint32_t first_count = 2;

  /// Counts backward jumps from the last change. An anchor is taken at each power of four. Translated code counts by
  /// itself, except from one less than a power of two.
  uint32_t jumps = first_count;

  void changed_something() { jumps = first_count; }
  [[nodiscard]] bool is_watching() const { return jumps == watching; }

  void loaded(const Watch& watch) {
    if (!is_watching()) return;
    if (loads_ < watches_.size()) watches_[loads_] = watch;
    ++loads_;
  }

  bool is_idle_at(uint32_t pc, const Gprs& x) {
    if (jumps < comparing) return count(pc, x), false;
    const bool is_back = pc == pc_ && std::equal(x.begin(), x.end() - 1, x_.begin());
    if (is_back && !is_watching()) return watch(), false;
    if (is_back && loads_ <= watches_.size()) return found_at(pc) = pc, true;
    if (++compared_ >= anchor_ / 4) jumps = anchor_ + compared_;
    return false;
  }

  /// What an idle loop reads.
  [[nodiscard]] std::span<const Watch> watches() const { return {watches_.data(), std::min(loads_, watches_.size())}; }

 private:
  // Values of `jumps` in the first quarter of an interval.
  static constexpr uint32_t comparing = 0x7fff'ffff;
  static constexpr uint32_t watching = 0xffff'ffff;

  void count(uint32_t pc, const Gprs& x) {
    ++jumps;
    if ((jumps & (jumps - 1)) != 0 || (jumps & 0x5555'5555) == 0) return;
    anchor_ = std::exchange(jumps, comparing);
    compared_ = 0;
    pc_ = pc;
    x_ = x;
    if (found_at(pc) == pc) watch();
  }

  void watch() {
    jumps = watching;
    compared_ = loads_ = 0;
  }

  uint32_t& found_at(uint32_t pc) { return found_[pc / 4 % found_.size()]; }

  uint32_t anchor_ = 0;
  uint32_t compared_ = 0;
  size_t loads_ = 0;
  uint32_t pc_ = 0;
  std::array<uint32_t, 16> found_{};
  Gprs x_{};
  std::array<Watch, 48> watches_{};
};

}  // namespace sfpusim::riscv
