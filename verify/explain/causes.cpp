// From rungs to causes.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/parts.hpp"
#include "verify/explain/shares.hpp"

namespace sfpusim::explainer {
namespace {

/// Forty small roundings of one kind are one cause, so that a smaller, single one does not outrank them. So are the
/// ways in which one op leaves the range. Other rungs are alike only if their reason is the same too.
std::pair<CauseKind, std::string> likeness(const Rung& rung) {
  const bool rounding = rung.kind == CauseKind::fpu_rounding || rung.kind == CauseKind::dst_rounding ||
                        rung.kind == CauseKind::pack_rounding;
  if (rung.kind == CauseKind::range) return {rung.kind, rung.op};
  return {rung.kind, rounding ? "" : rung.reason};
}

std::string company_text(const std::vector<Rung>& rungs, const Cause& cause) {
  const Rung& leader = rungs[cause.rungs[0]];
  std::vector<std::string> alike;
  std::vector<std::string> others;
  for (const size_t i : std::span(cause.rungs).subspan(1)) {
    const Rung& rung = rungs[i];
    const std::string& place = rung.site == leader.site && !rung.kernel_source.empty() ? rung.kernel_source : rung.site;
    if (std::abs(rung.share) < 0.01 * cause.share) continue;
    const bool same_kind = rung.share > cancelling_share && likeness(rung) == likeness(leader);
    if (same_kind && (place == leader.site || place == leader.kernel_source)) continue;
    std::vector<std::string>& list = same_kind ? alike : others;
    const std::string item = same_kind ? place : fmt::format("{} at {}", name(rung.kind), place);
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  }
  std::string text;
  if (!alike.empty()) text += fmt::format(" The share also covers the same kind of loss at {}.", listed(alike));
  if (!others.empty()) text += fmt::format(" Errors partly cancel here, so the share is net of {}.", listed(others, 2));
  return text;
}

}  // namespace

std::vector<Cause> group_causes(const std::vector<Rung>& rungs) {
  std::map<std::pair<CauseKind, std::string>, size_t> numbers;
  std::vector<RungShare> shares;
  shares.reserve(rungs.size());
  for (const Rung& rung : rungs) {
    shares.push_back({rung.share, numbers.try_emplace(likeness(rung), numbers.size()).first->second, rung.undoes});
  }
  std::vector<Cause> causes;
  for (RungGroup& group : gather_rungs(shares)) {
    const Rung& leader = rungs[group.rungs[0]];
    Cause cause{leader.kind, leader.site, group.share, leader.message, std::move(group.rungs)};
    cause.message += company_text(rungs, cause);
    causes.push_back(std::move(cause));
  }
  return causes;
}

}  // namespace sfpusim::explainer
