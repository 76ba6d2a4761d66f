#include "sim/tensix/thread/frontend.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/flatten.hpp"

namespace sfpusim::tensix {
namespace {

constexpr size_t longest_expansion = 1 << 20;
constexpr uint32_t nop_word = static_cast<uint32_t>(Opcode::nop) << 24;

[[gnu::noinline]] void refuse_expansion() { fail(ErrorKind::input, "a MOP expands to over a million instructions"); }

}  // namespace

bool Frontend::has_mop() const {
  for (size_t i = 0; i < queued_; ++i) {
    if (opcode_of(queue_[(first_ + i) % queue_.size()].word) == Opcode::mop) return true;
  }
  return expanding_mop_ && ready_.size() > after_mop;
}

SFPUSIM_FLATTEN void Frontend::expand_next() {
  const Pushed& pushed = queue_[first_++ % queue_.size()];
  --queued_;
  Pushed* out = expanded_.data();
  const auto emit = [&](std::span<const Pushed> entries, Replayed how) {
    if (const size_t size = out - expanded_.data(); size + entries.size() > expanded_.size()) [[unlikely]] {
      if (size > longest_expansion) refuse_expansion();
      expanded_.resize(2 * (size + entries.size()));
      out = expanded_.data() + size;
    }
    if (how == Replayed::yes) return void(out = std::copy(entries.begin(), entries.end(), out));
    *out++ = {how == Replayed::no ? entries[0].word : nop_word, pushed.pc, 0, expanding_mop_};
  };
  // What is recorded is already as it will be played.
  const auto pass_on = [&](uint32_t word) { replay_.push({word, pushed.pc, 0, true}, emit); };
  expanding_mop_ = opcode_of(pushed.word) == Opcode::mop;
  if (expanding_mop_) {
    mop.expand(pushed.word, arch_, pass_on);
  } else if (opcode_of(pushed.word) == Opcode::mop_cfg) {
    mop.mask_high = pushed.word & 0xffff;
  } else {
    pass_on(pushed.word);
  }
  ready_ = {expanded_.data(), out};
  if (ready_.empty()) return;
  expanded_[0].gap = pushed.gap;
  if (expanded_[0].word == 0) expanded_[0].pc = pushed.pc;  // It was never recorded, so this is the place to name.
}

}  // namespace sfpusim::tensix
