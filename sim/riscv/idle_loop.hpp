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
/// its loads give the same values. The state to compare with is taken again after 1, 2, 4... jumps (Brent's method), so
/// loops of any shape are found, and a long counted loop costs little.
class IdleLoop {
 public:
  void changed_something() { quiet_jumps_ = 0; }

  void loaded(uint32_t address, uint32_t size, uint32_t value) {
    if (quiet_jumps_ < first_anchor) return;
    if (loads_ < watches_.size()) watches_[loads_] = {address, size, value};
    ++loads_;
  }

  bool is_idle_at(uint32_t pc, const Gprs& x) {
    if (quiet_jumps_ >= first_anchor && pc == pc_ && loads_ <= watches_.size() &&
        std::equal(x.begin(), x.end() - 1, x_.begin())) {
      return true;
    }
    if (++quiet_jumps_ >= first_anchor && std::has_single_bit(quiet_jumps_)) {
      pc_ = pc;
      x_ = x;
      loads_ = 0;
    }
    return false;
  }

  /// What an idle loop reads.
  [[nodiscard]] std::span<const Watch> watches() const { return {watches_.data(), std::min(loads_, watches_.size())}; }

 private:
  static constexpr uint64_t first_anchor = 2;

  uint64_t quiet_jumps_ = 0;
  size_t loads_ = 0;
  uint32_t pc_ = 0;
  Gprs x_{};
  std::array<Watch, 48> watches_{};
};

}  // namespace sfpusim::riscv
