// Proves that a hart is only polling, so that it can be parked until something that it reads has changed.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace sfpusim::riscv {

using Gprs = std::array<uint32_t, 33>;

struct Watch {
  uint32_t address = 0;
  uint32_t size = 0;
  uint32_t value = 0;
};

/// A hart that comes back to a backward jump with the same registers, having changed nothing, will do so for as long as
/// its loads give the same values. The state to compare with is taken again at ever longer intervals (Brent's method),
/// so loops of any shape are found. Only the start of each interval is watched, so a long counted loop costs little.
class IdleLoop {
 public:
  static constexpr uint32_t first_count = 2;

  /// Counts backward jumps from the last change. An anchor is taken at each power of four.
  uint32_t jumps = first_count;

  void changed_something() { jumps = first_count; }
  [[nodiscard]] bool is_watching() const { return jumps - anchor_ <= anchor_ / 4; }

  void loaded(uint32_t address, uint32_t size, uint32_t value) {
    if (!is_watching()) return;
    if (loads_ < watches_.size()) watches_[loads_] = {address, size, value};
    ++loads_;
  }

  bool is_idle_at(uint32_t pc, const Gprs& x) {
    if (is_watching() && pc == pc_ && loads_ <= watches_.size() && std::equal(x.begin(), x.end() - 1, x_.begin()))
      return true;
    ++jumps;
    if ((jumps & (jumps - 1)) == 0 && (jumps & 0x5555'5555) != 0) {
      anchor_ = jumps;
      pc_ = pc;
      x_ = x;
      loads_ = 0;
    }
    return false;
  }

  /// What an idle loop reads.
  [[nodiscard]] std::span<const Watch> watches() const { return {watches_.data(), std::min(loads_, watches_.size())}; }

 private:
  uint32_t anchor_ = 4;
  size_t loads_ = 0;
  uint32_t pc_ = 0;
  Gprs x_{};
  std::array<Watch, 48> watches_{};
};

}  // namespace sfpusim::riscv
