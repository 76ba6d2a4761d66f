#include "sim/tensix/thread/frontend.hpp"

#include "base/error.hpp"

namespace sfpusim::tensix {
namespace {

constexpr size_t longest_expansion = 1 << 20;
constexpr uint32_t nop_word = static_cast<uint32_t>(Opcode::nop) << 24;

}  // namespace

bool Frontend::has_mop() const {
  for (size_t i = 0; i < queued_; ++i) {
    if (opcode_of(queue_[(first_ + i) % queue_.size()].word) == Opcode::mop) return true;
  }
  return expanding_mop_ && expanded_.size() - next_ > after_mop;
}

void Frontend::expand_next() {
  const Pushed pushed = queue_[first_++ % queue_.size()];
  --queued_;
  expanded_.clear();
  next_ = 0;
  const auto emit = [&](const Pushed& entry, Replayed how) {
    Pushed& out = expanded_.emplace_back(entry);
    if (how == Replayed::recorded_only) out.word = nop_word;
    if (how == Replayed::yes) out = {entry.word, entry.word == 0 ? pushed.pc : entry.pc, 0, true};
  };
  expanding_mop_ = opcode_of(pushed.word) == Opcode::mop;
  if (expanding_mop_) {
    mop.expand(pushed.word, arch_, [&](uint32_t word) {
      if (expanded_.size() > longest_expansion) fail(ErrorKind::input, "a MOP expands to over a million instructions");
      replay_.push({word, pushed.pc, 0, true}, emit);
    });
  } else if (opcode_of(pushed.word) == Opcode::mop_cfg) {
    mop.mask_high = pushed.word & 0xffff;
  } else {
    replay_.push(pushed, emit);
  }
  if (!expanded_.empty()) expanded_.front().gap = pushed.gap;
}

}  // namespace sfpusim::tensix
