// A thread's queue, and the two expanders that its words go through.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "sim/tensix/registers/context.hpp"
#include "sim/tensix/thread/mop.hpp"
#include "sim/tensix/thread/replay.hpp"

namespace sfpusim::tensix {

inline constexpr uint32_t nop_word = static_cast<uint32_t>(Opcode::nop) << 24;

class Frontend {
 public:
  explicit Frontend(Arch arch) : arch_(arch) {}

  Frontend(Frontend&&) = default;  // A copy would point into the original.
  Frontend& operator=(Frontend&&) = default;

  MopExpander mop;

  [[nodiscard]] bool empty() const { return queued_ == 0 && ready_.empty(); }
  [[nodiscard]] size_t queued() const { return queued_; }
  ReplayBuffer<Pushed>& replay() { return replay_; }
  /// Whether the MOP configuration is still needed.
  [[nodiscard]] bool has_mop() const;

  /// Returns how many it had room for.
  size_t enqueue(std::span<const Pushed> words) {
    const size_t count = std::min(words.size(), capacity - queued_);
    for (const Pushed& word : words.first(count)) queue_[(first_ + queued_++) % queue_.size()] = word;
    return count;
  }

  /// The first of the queue's words, if nothing is ready before them.
  [[nodiscard]] std::span<const Pushed> unexpanded() const {
    const size_t first = first_ % queue_.size();
    return {&queue_[first], ready_.empty() ? std::min(queued_, queue_.size() - first) : 0};
  }
  void dequeue(size_t count) { first_ += count, queued_ -= count; }

  /// While nothing is ready: makes this word's expansion so.
  void expand(Pushed first);

  /// The next words for the units: empty only if there are none at all.
  std::span<const Pushed> ready() {
    while (ready_.empty() && queued_ > 0) {
      --queued_;
      const std::span<const Pushed> next(&queue_[first_++ % queue_.size()], 1);
      if (replay_.is_recording() || is_expanded(next[0].word)) {
        expand(next[0]);
      } else {
        ready_ = next;
        expanding_mop_ = false;
      }
    }
    return ready_;
  }
  void pop(size_t count) { ready_ = ready_.subspan(count); }

 private:
  // The hardware's FIFOs hold 32 words before the MOP expander, and 10 after it.
  static constexpr size_t after_mop = 10;
  static constexpr size_t capacity = 32 + after_mop;

  static bool is_expanded(uint32_t word) {
    return opcode_of(word) == Opcode::mop || opcode_of(word) == Opcode::mop_cfg || opcode_of(word) == Opcode::replay;
  }

  Arch arch_;
  size_t first_ = 0;
  size_t queued_ = 0;
  std::span<const Pushed> ready_;
  bool expanding_mop_ = false;
  std::vector<Pushed> expanded_ = std::vector<Pushed>(64);
  std::array<Pushed, 64> queue_{};
  ReplayBuffer<Pushed> replay_;
};

}  // namespace sfpusim::tensix
