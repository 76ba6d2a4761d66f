#include "report/compare/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include "base/names.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "report/accuracy.hpp"
#include "report/explain_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

using Figure = double Contender::*;

const Result& result_of(const CompareRow* row) { return row->explanation.result; }

double error_of(const CompareRow* row) { return is_checked(*row) ? row->relative_error : std::nan(""); }

double seconds_of(const CompareRow* row) { return result_of(row).cost.seconds; }

/// Geometric, so that each setting weighs the same; arithmetic where an exact result would make that zero.
double mean_over(const CompareRows& rows, double (*figure)(const CompareRow*)) {
  double sum = 0;
  double logarithms = 0;
  for (const CompareRow* row : rows) {
    sum += figure(row);
    logarithms += std::log(figure(row));
  }
  const auto count = static_cast<double>(rows.size());
  return std::isfinite(logarithms) ? std::exp(logarithms / count) : sum / count;
}

std::string contender_name(const CompareRow& row, const CompareAxis& axis) {
  std::string label = axis_label(row, axis);
  if (axis == "chip") label[0] = static_cast<char>(std::toupper(label[0]));
  return label;
}

/// Fills the contenders of one op, and says who has none.
void gather_contenders(const Comparison& comparison, size_t op, const CompareAxis& axis, OpConclusion& found) {
  std::vector<CompareAxis> others = varying_axes(comparison);
  std::erase(others, axis);
  std::vector<std::string> names;
  std::vector<std::string> ran;
  std::map<std::string, CompareRows> by_setting;
  for (const CompareRow& row : comparison.rows) {
    if (row.op != op) continue;
    found.op = row.label;
    add_once(names, contender_name(row, axis));
    if (!row.unavailable.empty() || has_stand_in(row)) continue;
    add_once(ran, contender_name(row, axis));
    by_setting[row_label(row, others)].push_back(&row);
  }
  for (const auto& [setting, rows] : by_setting) {
    if (rows.size() < ran.size()) continue;
    found.contenders.resize(rows.size());
    for (size_t i = 0; i < rows.size(); ++i) found.contenders[i].rows.push_back(rows[i]);
  }
  for (Contender& each : found.contenders) {
    each = {contender_name(*each.rows[0], axis), each.rows, mean_over(each.rows, error_of),
            mean_over(each.rows, seconds_of)};
  }
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(ran, name) > 0; });
  if (!names.empty()) found.caveat = fmt::format("No kernel ran for {}. ", series_text(names));
  const auto on_card = [](const Contender& each) { return ran_on_card(result_of(each.rows[0]).provenance); };
  if (std::ranges::any_of(found.contenders, on_card) && !std::ranges::all_of(found.contenders, on_card)) {
    for (Contender& each : found.contenders) each.seconds = 0;
    found.caveat += "Times are not ranked, since only ttnn's include start-up and data movement. ";
  }
}

/// The rows of the one setting at which two contenders are furthest apart.
std::pair<const CompareRow*, const CompareRow*> widest_gap(const Contender& best, const Contender& worst,
                                                           double (*figure)(const CompareRow*)) {
  size_t widest = 0;
  for (size_t i = 1; i < best.rows.size(); ++i) {
    if (figure(worst.rows[i]) * figure(best.rows[widest]) > figure(worst.rows[widest]) * figure(best.rows[i]))
      widest = i;
  }
  return {best.rows[widest], worst.rows[widest]};
}

std::string leading_cause(const CompareRow* row) {
  if (row->explanation.causes.empty()) return {};
  const Cause& cause = row->explanation.causes[0];
  return fmt::format("{} at {} ({})", name(cause.kind), cause.site, share_text(std::min(cause.share, 1.0)));
}

/// What the hardware does, without the figures that follow. For a run that fails, the findings have said it.
std::string mechanism_of(const CompareRow* row, const Cause& cause) {
  if (!result_of(row).verdict.passed) return {};
  return cause.message.empty()
             ? ""
             : " " + cause.message.substr(0, std::min(cause.message.find(". "), cause.message.size() - 1) + 1);
}

double share_of_kind(const CompareRow* row, CauseKind kind) {
  double share = 0;
  for (const Cause& cause : row->explanation.causes) share += cause.kind == kind ? cause.share : 0;
  return std::clamp(share, 0.0, 1.0);
}

/// The cause of `bad` whose kind costs it the most beyond what that kind costs `good`.
const Cause* cause_of_gap(const CompareRow* good, const CompareRow* bad) {
  const double scale = good->explanation.measure == bad->explanation.measure
                           ? good->explanation.loss / bad->explanation.loss
                           : error_of(good) / error_of(bad);
  const auto excess = [&](const Cause& cause) {
    return share_of_kind(bad, cause.kind) - scale * share_of_kind(good, cause.kind);
  };
  const std::vector<Cause>& causes = bad->explanation.causes;
  return causes.empty() ? nullptr : &*std::ranges::max_element(causes, {}, excess);
}

std::string accuracy_text(const std::vector<Contender>& contenders) {
  const auto groups = ranked(contenders, &Contender::error);
  if (groups.empty()) return {};
  const Contender& best = groups[0][0];
  const Contender& worst = groups.back().back();
  const auto [good, bad] = widest_gap(best, worst, error_of);
  std::string text = accuracy_sentence(groups);
  if (best.error >= useless_error && !leading_cause(good).empty()) {
    return text + fmt::format(" On {} the leading cause is {}.", best.name, leading_cause(good)) +
           mechanism_of(good, good->explanation.causes[0]);
  }
  if (groups.size() == 1) {
    return text + (leading_cause(bad).empty() ? "" : fmt::format(" The leading cause is {}.", leading_cause(bad)));
  }
  const Cause* cause = cause_of_gap(good, bad);
  if (cause == nullptr || ran_on_card(result_of(good).provenance)) return text;
  const double own = share_of_kind(good, cause->kind);
  return text +
         fmt::format(" The largest difference is {} at {}: {} of the loss of {}, and {} of that of {}.",
                     name(cause->kind), cause->site, share_text(share_of_kind(bad, cause->kind)), worst.name,
                     own == 0 ? "none" : share_text(own), best.name) +
         mechanism_of(bad, *cause);
}

/// What the settings beside the ranked axis do, each over all the rest.
std::string settings_text(const Comparison& comparison, size_t op, std::span<const CompareAxis> settings) {
  std::string text;
  for (const CompareAxis& axis : settings) {
    OpConclusion found;
    gather_contenders(comparison, op, axis, found);
    const auto groups = ranked(found.contenders, &Contender::error);
    if (groups.size() > 1 && groups[0][0].error < useless_error)
      text += " Of the settings, " + accuracy_sentence(groups);
  }
  return text;
}

/// A random op has no golden, so its quality is what the tests of `rng` find.
std::string randomness_text(const std::vector<Contender>& contenders) {
  std::vector<std::string> outcomes;
  std::map<std::string, std::vector<Contender>> by_outcome;
  for (const Contender& each : contenders) {
    std::vector<std::string> failed;
    for (const CompareRow* row : each.rows) {
      if (row->randomness.empty()) return {};
      for (const std::string& test : failed_rng_tests(*row)) add_once(failed, test);
    }
    const std::string outcome = failed.empty() ? "no test finds fault" : "the draws fail on " + series_text(failed);
    add_once(outcomes, outcome);
    by_outcome[outcome].push_back(each);
  }
  for (std::string& outcome : outcomes) outcome = fmt::format("on {} {}", names_of(by_outcome[outcome]), outcome);
  return outcomes.empty() ? "" : fmt::format("Tested for randomness: {}.", join(outcomes, "; "));
}

/// Time is cycles for a tile, times the tiles of the busiest core, plus a start for each launch, over the clock.
std::string speed_reasons(const CompareRow* fast, const CompareRow* slow) {
  const auto clock = [](const CompareRow* row) { return chip(row->asked.settings.arch).clock_ghz; };
  const auto cycles = [](const CompareRow* row) { return result_of(row).cost.cycles_per_tile; };
  const auto cores = [](const CompareRow* row) { return result_of(row).resolved.cores; };
  const auto busiest = [&](const CompareRow* row) { return (result_of(row).cost.tiles + cores(row) - 1) / cores(row); };
  const auto launches = [](const CompareRow* row) { return result_of(row).cost.launches; };
  const double by_cycles = cycles(slow) / cycles(fast);
  const double by_clock = clock(fast) / clock(slow);
  const double by_rest = seconds_of(slow) / seconds_of(fast) / by_cycles / by_clock;
  std::vector<std::string> helps;
  std::vector<std::string> hinders;
  const auto weigh = [&](double factor, const std::string& reason) {
    if (factor > tie_ratio) helps.push_back(reason);
    if (factor * tie_ratio < 1) hinders.push_back(reason);
  };
  weigh(by_cycles, fmt::format("{:.0f} cycles a tile against {:.0f}", cycles(fast), cycles(slow)));
  weigh(by_clock, fmt::format("a clock of {:.3g} GHz against {:.3g}", clock(fast), clock(slow)));
  if (busiest(fast) != busiest(slow) && (cores(fast) > cores(slow)) == (by_rest > 1)) {
    weigh(by_rest, fmt::format("{} cores against {}", cores(fast), cores(slow)));
  } else if (launches(fast) != launches(slow) && (launches(fast) < launches(slow)) == (by_rest > 1)) {
    weigh(by_rest,
          fmt::format("{} {} against {}", launches(fast), launches(fast) == 1 ? "launch" : "launches", launches(slow)));
  }
  return helps.empty() ? "" : series_text(helps) + (hinders.empty() ? "" : ", despite " + series_text(hinders));
}

std::string speed_text(const std::vector<Contender>& contenders) {
  const auto groups = ranked(contenders, &Contender::seconds);
  if (groups.size() < 2) return groups.empty() ? "" : speed_sentence(groups);
  const Contender& best = groups[0][0];
  std::string text = speed_sentence(groups);
  for (const size_t place : std::set<size_t>{1, groups.size() - 1}) {
    const Contender& other = groups[place][0];
    const auto [fast, slow] = widest_gap(best, other, seconds_of);
    const std::string reasons = speed_reasons(fast, slow);
    if (!reasons.empty()) text += fmt::format(" Beside {}, {} has {}.", other.name, best.name, reasons);
  }
  return text;
}

/// Where the chips ran kernels of different dates, the comparison is not of the hardware alone.
std::string versions_caveat(const std::vector<Contender>& contenders) {
  for (size_t i = 0; !contenders.empty() && i < contenders[0].rows.size(); ++i) {
    std::map<std::string, std::vector<std::string>> by_version;
    for (const Contender& each : contenders) by_version[kernel_version(*each.rows[i])].push_back(each.name);
    if (by_version.size() < 2) continue;
    std::vector<std::string> parts;
    parts.reserve(by_version.size());
    for (const auto& [version, names] : by_version) parts.push_back(version + " on " + series_text(names));
    return fmt::format("The kernels differ too: {}.", join(parts, "; "));
  }
  return {};
}

std::string sample_caveat(const std::vector<Contender>& contenders) {
  if (contenders.empty()) return {};
  if (const size_t settings = contenders[0].rows.size(); settings > 1) {
    return fmt::format(
        "Errors and times are means over {} settings, and the reasons are those of the setting with the widest gap.",
        settings);
  }
  const auto groups = ranked(contenders, &Contender::error);
  const bool by_chance =
      groups.size() > 1 && groups[0][0].error < useless_error && result_of(contenders[0].rows[0]).output.size() == 1;
  return by_chance ? "The result is one number, so the ratio of the errors varies with the seed." : "";
}

/// "Most accurate: wormhole for log and exp; grayskull for prod."
std::string winners_text(const std::vector<OpConclusion>& ops, Figure figure, std::string_view title) {
  std::vector<std::string> winners;
  std::map<std::string, std::vector<std::string>> ops_won;
  std::string margin;
  for (const OpConclusion& op : ops) {
    const auto groups = ranked(op.contenders, figure);
    if (groups.empty()) continue;
    const bool useless = figure == &Contender::error && groups[0][0].error >= useless_error;
    const std::string winner = useless ? "none usable" : groups.size() == 1 ? "a tie" : names_of(groups[0]);
    const double ratio = useless || groups.size() == 1 ? 0 : groups[1][0].*figure / groups[0][0].*figure;
    margin = ratio > 1 && std::isfinite(ratio) ? fmt::format(" (by {})", ratio_text(ratio)) : "";
    add_once(winners, winner);
    ops_won[winner].push_back(op.op + margin);
  }
  if (winners.empty()) return {};
  if (ops.size() == 1) return fmt::format("{}: {}{}.", title, winners[0], margin);
  for (std::string& winner : winners) winner += " for " + series_text(ops_won[winner]);
  return fmt::format("{}: {}.", title, join(winners, "; "));
}

std::string trimmed_end(std::string text) { return text.erase(text.find_last_not_of(' ') + 1); }

}  // namespace

Conclusion conclude(const Comparison& comparison) {
  const std::vector<CompareAxis> axes = rival_axes(comparison);
  if (axes.empty() || axis_values(comparison, axes.back()).size() < 2) return {};
  Conclusion conclusion{axes.back()};
  for (size_t op = 0; op <= comparison.rows.back().op; ++op) {
    OpConclusion& found = conclusion.ops.emplace_back();
    gather_contenders(comparison, op, conclusion.axis, found);
    found.accuracy = accuracy_text(found.contenders) + randomness_text(found.contenders);
    if (!found.accuracy.empty())
      found.accuracy += settings_text(comparison, op, std::span(axes).first(axes.size() - 1));
    found.speed = speed_text(found.contenders);
    if (conclusion.axis == "chip") found.caveat += versions_caveat(found.contenders);
    found.caveat = trimmed_end(found.caveat) + (found.caveat.empty() ? "" : " ") + sample_caveat(found.contenders);
    found.caveat = trimmed_end(found.caveat);
  }
  conclusion.summary = {winners_text(conclusion.ops, &Contender::error, "Most accurate"),
                        winners_text(conclusion.ops, &Contender::seconds, "Fastest")};
  std::erase(conclusion.summary, "");
  return conclusion;
}

}  // namespace sfpusim
