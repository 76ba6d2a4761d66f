#include "sim/tensix/thread/replay.hpp"

namespace sfpusim::tensix {

std::vector<Fetched> ReplayExpander::push(const Step& step, Arch arch) {
  const Fetched pushed{step.word, step.argument, step.source.file, step.source.line};
  if (find_form(Opcode::replay, arch) == nullptr) return {pushed};
  std::vector<Fetched> words;
  buffer_.push(pushed, [&](std::span<const Fetched> entries, Replayed how) {
    for (const Fetched& entry : entries) {
      words.push_back(entry.word != 0 ? entry : Fetched{0, -1, pushed.file, pushed.line});
      words.back().replayed = how == Replayed::yes;
      words.back().recorded_only = how == Replayed::recorded_only;
    }
  });
  return words;
}

}  // namespace sfpusim::tensix
