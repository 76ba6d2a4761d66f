#include "verify/explain/shares.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace sfpusim::explainer {
namespace {

/// Less than this is the rounding of doubles.
constexpr double least_share = 1e-9;

/// The rung in whose account this one is counted.
size_t owner_of(std::span<const RungShare> rungs, size_t i) {
  return rungs[i].share <= cancelling_share ? rungs[i].undoes.value_or(i) : i;
}

std::vector<RungGroup> like_rungs(std::span<const RungShare> rungs) {
  std::vector<RungGroup> groups;
  std::vector<size_t> group_of(rungs.size());
  std::map<size_t, size_t> by_likeness;
  for (size_t i = 0; i < rungs.size(); ++i) {
    const size_t owner = owner_of(rungs, i);
    group_of[i] =
        owner != i ? group_of[owner] : by_likeness.try_emplace(rungs[i].likeness, groups.size()).first->second;
    if (group_of[i] == groups.size()) groups.emplace_back();
    groups[group_of[i]].rungs.push_back(i);
    groups[group_of[i]].share += rungs[i].share;
  }
  return groups;
}

void merge_takers(std::vector<RungGroup>& groups) {
  while (groups.size() > 1) {
    const auto found = std::ranges::find_if(groups, [](const RungGroup& group) { return group.share < -least_share; });
    if (found == groups.end()) return;
    const RungGroup taker = std::move(*found);
    const auto next = groups.erase(found);
    RungGroup& largest =
        *std::ranges::max_element(groups.begin(), next == groups.begin() ? groups.end() : next, {}, &RungGroup::share);
    largest.share += taker.share;
    largest.rungs.insert(largest.rungs.end(), taker.rungs.begin(), taker.rungs.end());
  }
}

/// The rung that adds most, once what others take back from each is counted.
size_t leading_rung(std::span<const RungShare> rungs, const RungGroup& group) {
  std::map<size_t, double> net;
  for (const size_t i : group.rungs) net[owner_of(rungs, i)] += rungs[i].share;
  return std::ranges::max_element(net, {}, &std::pair<const size_t, double>::second)->first;
}

}  // namespace

std::vector<RungGroup> gather_rungs(std::span<const RungShare> rungs) {
  std::vector<RungGroup> groups = like_rungs(rungs);
  merge_takers(groups);
  std::erase_if(groups, [](const RungGroup& group) { return !(group.share >= least_share); });
  for (RungGroup& group : groups) {
    const size_t leader = leading_rung(rungs, group);
    std::ranges::stable_sort(group.rungs, {},
                             [&](size_t i) { return i == leader ? -HUGE_VAL : -std::abs(rungs[i].share); });
    group.share = std::min(group.share, 1.0);
  }
  std::ranges::stable_sort(groups, std::greater{}, &RungGroup::share);
  return groups;
}

}  // namespace sfpusim::explainer
