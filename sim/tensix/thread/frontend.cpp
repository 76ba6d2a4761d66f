#include "sim/tensix/thread/frontend.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/flatten.hpp"

namespace sfpusim::tensix {
namespace {

constexpr size_t longest_expansion = 1 << 20;

[[gnu::noinline]] void refuse_expansion() { fail(ErrorKind::input, "a MOP expands to over a million instructions"); }

}  // namespace

bool Frontend::has_mop() const {
  for (size_t i = 0; i < queued_; ++i) {
    if (opcode_of(queue_[(first_ + i) % queue_.size()].word) == Opcode::mop) return true;
  }
  return expanding_mop_ && ready_.size() > after_mop;
}

SFPUSIM_FLATTEN void Frontend::expand(const Pushed first) {
  const bool is_mop = opcode_of(first.word) == Opcode::mop;
  Pushed* out = expanded_.data();
  const Pushed* end = out + expanded_.size();
  const auto emit = [&](std::span<const Pushed> entries, Replayed how) {
    if (entries.size() > static_cast<size_t>(end - out)) [[unlikely]] {
      const size_t size = out - expanded_.data();
      if (size > longest_expansion) refuse_expansion();
      expanded_.resize(2 * (size + entries.size()));
      out = expanded_.data() + size;
      end = expanded_.data() + expanded_.size();
    }
    if (how == Replayed::yes) return void(out = std::copy(entries.begin(), entries.end(), out));
    *out++ = Pushed::of(how == Replayed::no ? entries[0].word : nop_word, first.pc, is_mop);
  };
  // What is recorded is already as it will be played.
  const auto pass_on = [&](uint32_t word) { replay_.push(Pushed::of(word, first.pc, true), emit); };

  expanding_mop_ = is_mop;
  if (is_mop) {
    const MopExpander unchanging = mop;
    unchanging.expand(first.word, arch_, pass_on);
  } else if (opcode_of(first.word) == Opcode::mop_cfg) {
    mop.mask_high = first.word & 0xffff;
  } else {
    pass_on(first.word);
  }
  ready_ = {expanded_.data(), out};
  if (ready_.empty()) return;
  expanded_[0].gap = first.gap;
  if (expanded_[0].word == 0) expanded_[0].pc = first.pc;  // It was never recorded, so this is the place to name.
}

}  // namespace sfpusim::tensix
