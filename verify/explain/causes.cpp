// From rungs to causes.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/parts.hpp"

namespace sfpusim::explainer {
namespace {

/// A rung that takes back this much of the loss is reported with the one whose error it takes back.
constexpr double cancelling_share = -0.1;

/// A group that takes back this much even so has cancelled the errors of several rungs at once.
constexpr double overshooting_share = -0.5;

/// Less than this is the rounding of doubles.
constexpr double least_share = 1e-9;

bool cancels(const Rung& rung) { return rung.share <= cancelling_share && rung.undoes; }

/// Forty small roundings of one kind are one cause, so that a smaller, single one does not outrank them. Other rungs
/// are alike only if their reason is the same too.
std::pair<CauseKind, std::string> likeness(const Rung& rung) {
  const bool rounding = rung.kind == CauseKind::fpu_rounding || rung.kind == CauseKind::dst_rounding ||
                        rung.kind == CauseKind::pack_rounding;
  return {rung.kind, rounding ? "" : rung.reason};
}

std::vector<std::vector<size_t>> group_rungs(const std::vector<Rung>& rungs) {
  std::vector<std::vector<size_t>> groups;
  std::vector<size_t> group_of(rungs.size());
  std::map<std::pair<CauseKind, std::string>, size_t> by_reason;
  for (size_t i = 0; i < rungs.size(); ++i) {
    const Rung& rung = rungs[i];
    group_of[i] = cancels(rung) ? group_of[rung.undoes.value_or(0)]
                                : by_reason.try_emplace(likeness(rung), groups.size()).first->second;
    if (group_of[i] == groups.size()) groups.emplace_back();
    groups[group_of[i]].push_back(i);
  }
  return groups;
}

double share_of(const std::vector<Rung>& rungs, const std::vector<size_t>& group) {
  double share = 0;
  for (const size_t i : group) share += rungs[i].share;
  return share;
}

void merge_overshoots(const std::vector<Rung>& rungs, std::vector<std::vector<size_t>>& groups) {
  const auto share = [&](const std::vector<size_t>& group) { return share_of(rungs, group); };
  while (groups.size() > 1) {
    const auto [least, most] = std::ranges::minmax_element(groups, {}, share);
    if (share(*least) > overshooting_share) return;
    most->insert(most->end(), least->begin(), least->end());
    std::ranges::sort(*most);
    groups.erase(least);
  }
}

/// The rung that does most to put the sum where it is, once what others take back from each is counted.
size_t leading_rung(const std::vector<Rung>& rungs, const std::vector<size_t>& group, double share) {
  std::map<size_t, double> net;
  for (const size_t i : group) {
    const size_t owner = cancels(rungs[i]) ? rungs[i].undoes.value_or(0) : i;
    if (owner == i || net.contains(owner)) net[owner] += share < 0 ? -rungs[i].share : rungs[i].share;
  }
  return std::ranges::max_element(net, {}, &std::pair<const size_t, double>::second)->first;
}

std::string company_text(const std::vector<Rung>& rungs, const Cause& cause) {
  std::vector<std::string> alike;
  std::vector<std::string> others;
  for (const size_t i : std::span(cause.rungs).subspan(1)) {
    const Rung& rung = rungs[i];
    if (std::abs(rung.share) < 0.01 * std::abs(cause.share)) continue;
    if (cancels(rung) || rung.kind != cause.kind) {
      others.push_back(fmt::format("{} at {} ({})", name(rung.kind), rung.site, percent(rung.share)));
    } else if (rung.site != cause.site && std::ranges::find(alike, rung.site) == alike.end()) {
      alike.push_back(rung.site);
    }
  }
  std::string text;
  if (!alike.empty()) text += fmt::format(" The share also covers the same kind of loss at {}.", listed(alike));
  if (!others.empty()) text += fmt::format(" Errors partly cancel here, so the share is net of {}.", listed(others, 2));
  return text;
}

}  // namespace

std::vector<Cause> group_causes(const std::vector<Rung>& rungs) {
  std::vector<Cause> causes;
  std::vector<std::vector<size_t>> groups = group_rungs(rungs);
  merge_overshoots(rungs, groups);
  for (std::vector<size_t>& group : groups) {
    const double share = share_of(rungs, group);
    if (std::abs(share) < least_share) continue;
    const size_t leader = leading_rung(rungs, group, share);
    std::ranges::stable_sort(group, {}, [&](size_t i) { return i == leader ? -HUGE_VAL : -std::abs(rungs[i].share); });
    Cause cause{rungs[leader].kind, rungs[leader].site, share, rungs[leader].message, std::move(group)};
    cause.message += company_text(rungs, cause);
    causes.push_back(std::move(cause));
  }
  std::ranges::stable_sort(causes, std::greater{}, &Cause::share);
  return causes;
}

}  // namespace sfpusim::explainer
