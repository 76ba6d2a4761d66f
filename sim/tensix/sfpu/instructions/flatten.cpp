#include "sim/tensix/sfpu/instructions/flatten.hpp"

#include <algorithm>

namespace sfpusim::sfpu {

std::vector<Word> flattened(const Registers& r) {
  std::vector<Word> words(r.lreg.begin(), r.lreg.end());
  words.insert(words.end(), r.macro_config.begin(), r.macro_config.end());
  words.insert(words.end(), {r.lane_config, r.prng, r.last_rotated});
  const auto add = [&](const Predicate& predicate) {
    for (const Mask lanes : {predicate.flag, predicate.in_use}) words.push_back(lanes.flow->word_of(lanes));
  };
  add(r.predicate);
  std::ranges::for_each(r.stack, add);
  return words;
}

void unflatten(std::span<const Word> words, Registers& r) {
  auto next = words.begin();
  for (Word& word : r.lreg) word = *next++;
  for (Word& word : r.macro_config) word = *next++;
  for (Word* word : {&r.lane_config, &r.prng, &r.last_rotated}) *word = *next++;
  const auto take = [&](Predicate& predicate) {
    for (Mask* lanes : {&predicate.flag, &predicate.in_use}) *lanes = negative(*next++);
  };
  take(r.predicate);
  std::ranges::for_each(r.stack, take);
}

}  // namespace sfpusim::sfpu
