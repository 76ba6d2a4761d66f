#include "sim/tensix/sfpu/dataflow/lane_sets.hpp"

#include <algorithm>

namespace sfpusim::sfpu {

LaneSets::Id LaneSets::branch(uint32_t condition, Id yes, Id no) {
  if (yes == no) return yes;
  const auto [entry, is_new] = known_.try_emplace({condition, yes, no}, static_cast<Id>(branches_.size()));
  if (is_new) branches_.push_back({condition, yes, no, std::min(1 + top(yes).size + top(no).size, 1U << 30)});
  return entry->second;
}

LaneSets::Id LaneSets::choose(Id test, Id yes, Id no) {
  if (yes == test) yes = all;
  if (no == test) no = none;
  if (test == all || yes == no) return yes;
  if (test == none) return no;
  if (yes == all && no == none) return test;
  if (const auto found = chosen_.find({test, yes, no}); found != chosen_.end()) return found->second;

  const uint32_t condition = std::max({top(test).condition, top(yes).condition, top(no).condition});
  const auto given = [&](bool holds) {
    const auto side = [&](Id set) {
      if (top(set).condition != condition) return set;
      return holds ? top(set).yes : top(set).no;
    };
    return choose(side(test), side(yes), side(no));
  };
  const Id when_true = given(true);
  const Id result = branch(condition, when_true, given(false));
  chosen_.emplace(std::array{test, yes, no}, result);
  return result;
}

}  // namespace sfpusim::sfpu
