#include "sim/tensix/thread/replay.hpp"

namespace sfpusim::tensix {

std::vector<Fetched> ReplayExpander::push(const Step& step, Arch arch) {
  Fetched fetched{step.word, step.argument, step.source.file, step.source.line};
  if (left_to_record_ > 0) {
    buffer_[next_++ % buffer_.size()] = fetched;
    --left_to_record_;
    fetched.recorded_only = !also_run_;
    return {fetched};
  }
  const auto replay = opcode_of(step.word) == Opcode::replay ? decode(step.word, arch) : std::nullopt;
  if (!replay) return {fetched};

  const uint32_t count = replay->count == 0 ? 64 : replay->count;
  if (replay->load != 0) {
    next_ = replay->index;
    left_to_record_ = count;
    also_run_ = replay->exec != 0;
    fetched.recorded_only = true;
    return {fetched};
  }
  std::vector<Fetched> words;
  for (uint32_t i = 0; i < count; ++i) {
    const Fetched& entry = buffer_[(replay->index + i) % buffer_.size()];
    words.push_back(entry.word != 0 ? entry : Fetched{0, -1, fetched.file, fetched.line});
    words.back().replayed = true;
  }
  return words;
}

}  // namespace sfpusim::tensix
