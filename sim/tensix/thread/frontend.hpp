// A thread's queue, and the two expanders that its words go through.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "sim/tensix/registers/context.hpp"
#include "sim/tensix/thread/mop.hpp"
#include "sim/tensix/thread/replay.hpp"

namespace sfpusim::tensix {

class Frontend {
 public:
  explicit Frontend(Arch arch) : arch_(arch) {}

  Frontend(Frontend&&) = default;  // A copy would point into the original.
  Frontend& operator=(Frontend&&) = default;

  MopExpander mop;

  [[nodiscard]] bool empty() const { return queued_ == 0 && ready_.empty(); }
  [[nodiscard]] size_t queued() const { return queued_; }
  [[nodiscard]] bool full() const { return queued_ == capacity; }
  /// Whether a word other than MOP and REPLAY would come straight out again.
  [[nodiscard]] bool is_transparent() const { return empty() && !replay_.is_recording(); }
  /// Whether the MOP configuration is still needed.
  [[nodiscard]] bool has_mop() const;

  void push(const Pushed& word) { queue_[(first_ + queued_++) % queue_.size()] = word; }

  /// The next words for the units: empty only if there are none at all.
  std::span<const Pushed> ready() {
    while (ready_.empty() && queued_ > 0) expand_next();
    return ready_;
  }
  void pop(size_t count) { ready_ = ready_.subspan(count); }

 private:
  // The hardware's FIFOs hold 32 words before the MOP expander, and 10 after it.
  static constexpr size_t after_mop = 10;
  static constexpr size_t capacity = 32 + after_mop;

  void expand_next();

  Arch arch_;
  size_t first_ = 0;
  size_t queued_ = 0;
  std::span<const Pushed> ready_;
  bool expanding_mop_ = false;
  std::vector<Pushed> expanded_;
  std::array<Pushed, 64> queue_{};
  ReplayBuffer<Pushed> replay_;
};

}  // namespace sfpusim::tensix
