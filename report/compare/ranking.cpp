#include "report/compare/ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "report/accuracy.hpp"
#include "report/text.hpp"

namespace sfpusim {

Ranking ranked(std::vector<Contender> contenders, double Contender::*figure) {
  const auto unknown = [&](const Contender& each) {
    return std::isnan(each.*figure) || (figure == &Contender::seconds && each.seconds == 0);
  };
  if (contenders.size() < 2 || std::ranges::any_of(contenders, unknown)) return {};
  std::ranges::stable_sort(contenders, {}, figure);
  Ranking groups;
  for (const Contender& each : contenders) {
    if (groups.empty() || each.*figure > groups.back()[0].*figure * tie_ratio) groups.emplace_back();
    groups.back().push_back(each);
  }
  return groups;
}

std::string names_of(const std::vector<Contender>& group) {
  std::vector<std::string> names(group.size());
  std::ranges::transform(group, names.begin(), &Contender::name);
  return series_text(names);
}

std::string accuracy_sentence(const Ranking& groups) {
  const double least = groups.at(0)[0].error;
  if (least >= useless_error) {
    std::vector<std::string> errors;
    for (const auto& group : groups) errors.push_back(short_number(group[0].error, 2) + " on " + names_of(group));
    return fmt::format("None gives a usable result: the relative error is {}.", join(errors, "; "));
  }
  const std::string figure = least == 0 ? "exact" : "relative error " + short_number(least, 2);
  if (groups.size() == 1) return fmt::format("{} are equally accurate ({}).", names_of(groups[0]), figure);
  std::vector<std::string> behind;
  for (const auto& group : std::span(groups).subspan(1)) {
    const std::string how_much = least == 0 ? "a relative error of " + short_number(group[0].error, 2)
                                            : ratio_text(group[0].error / least) + " the error";
    behind.push_back(fmt::format("{} {} {}", names_of(group), group.size() == 1 ? "has" : "have", how_much));
  }
  return fmt::format("{} {} the most accurate ({}); {}.", names_of(groups[0]), groups[0].size() == 1 ? "is" : "are",
                     figure, join(behind, "; "));
}

std::string speed_sentence(const Ranking& groups) {
  const double least = groups.at(0)[0].seconds;
  if (groups.size() == 1) return fmt::format("{} are equally fast ({}).", names_of(groups[0]), duration_text(least));
  std::vector<std::string> behind;
  for (const auto& group : std::span(groups).subspan(1)) {
    behind.push_back(fmt::format("{} as fast as {}", ratio_text(group[0].seconds / least), names_of(group)));
  }
  return fmt::format("{} {} the fastest ({}): {}.", names_of(groups[0]), groups[0].size() == 1 ? "is" : "are",
                     duration_text(least), series_text(behind));
}

std::string ratio_text(double ratio) { return short_number(ratio, ratio < 1.1 ? 3 : 2) + "x"; }

}  // namespace sfpusim
