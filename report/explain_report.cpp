#include "report/explain_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/names.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim {
namespace {

/// Smaller causes are named without their message, and the smallest by their kind alone.
constexpr double least_shown = 0.05;
constexpr double least_named = 0.01;
constexpr size_t most_shown = 4;

std::string causes_text(const Explanation& explanation) {
  std::string text = explanation.result.verdict.passed ? "\nWhere the error comes from\n" : "\nWhy\n";
  std::vector<std::string> minor;
  std::vector<std::string> slight;
  for (size_t i = 0; i < explanation.causes.size(); ++i) {
    const Cause& cause = explanation.causes[i];
    const std::string kind(name(cause.kind));
    const std::string site = site_text(explanation.rungs[cause.rungs[0]]);
    if (i == 0 || (cause.share >= least_shown && i < most_shown)) {
      text += fmt::format("  {} at {}, {}\n{}", kind, site, share_text(cause.share), hanging("", cause.message, 6));
    } else if (cause.share >= least_named) {
      minor.push_back(fmt::format("{} at {} ({})", kind, site, share_text(cause.share)));
    } else if (std::ranges::find(slight, kind) == slight.end()) {
      slight.push_back(kind);
    }
  }
  if (!minor.empty()) text += hanging("  Also: ", explainer::listed(minor, most_shown) + ".", 8);
  if (!slight.empty()) text += hanging("  Under 1% each: ", join(slight) + ".", 17);
  if (!explanation.measure_reason.empty()) text += hanging("", explanation.measure_reason, 2);
  return text;
}

std::vector<std::string> remedy_row(const Remedy& remedy, bool show_nonfinite, bool judged) {
  const Metrics& metrics = remedy.metrics;
  std::vector<std::string> row{remedy.change, metrics.pcc_degenerate ? "-" : fmt::format("{:.6f}", metrics.pcc),
                               explainer::figure(metrics.mean_relative_error, 2),
                               explainer::figure(metrics.max_ulp, 3)};
  if (show_nonfinite) row.push_back(with_commas(metrics.nonfinite_mismatches));
  row.push_back(remedy.cycles_per_tile ? with_commas(std::llround(*remedy.cycles_per_tile)) : "-");
  row.emplace_back(remedy.passed ? (judged ? "pass" : "") : "fail");
  return row;
}

bool is_release(const Remedy& remedy) {
  return remedy.change.starts_with("--release") && std::ranges::count(remedy.change, ' ') == 1;
}

/// Of releases with the same figures, the earliest is the one worth knowing.
bool repeats_earlier_release(const Remedy& remedy, const std::vector<Remedy>& all) {
  return is_release(remedy) && std::ranges::any_of(all, [&](const Remedy& other) {
           const Metrics& a = remedy.metrics;
           const Metrics& b = other.metrics;
           return is_release(other) && other.change < remedy.change && other.passed == remedy.passed &&
                  std::abs(a.pcc - b.pcc) <= 0.05 * (1 - a.pcc) && a.nonfinite_mismatches == b.nonfinite_mismatches;
         });
}

bool is_nearer(const Metrics& changed, const Metrics& own) {
  return changed.mean_relative_error < 0.9 * own.mean_relative_error ||
         changed.nonfinite_mismatches < own.nonfinite_mismatches;
}

std::string remedies_text(const Explanation& explanation) {
  const Result& result = explanation.result;
  const bool passed = result.verdict.passed;
  const bool judged = stand_ins(result.provenance).empty();
  std::vector<Remedy> shown{
      {"as it is", passed, result.verdict.metrics.value_or(Metrics()), result.cost.cycles_per_tile}};
  std::vector<std::string> idle;
  for (size_t i = 0; i < explanation.remedies.size(); ++i) {
    const Remedy& remedy = explanation.remedies[i];
    if (explanation.cheapest != i && repeats_earlier_release(remedy, explanation.remedies)) continue;
    const bool worth_a_row =
        passed || shown[0].metrics.pcc_degenerate ? is_nearer(remedy.metrics, shown[0].metrics) : !remedy.same_output;
    if (worth_a_row || (remedy.passed && !passed)) {
      shown.push_back(remedy);
    } else {
      idle.push_back(remedy.change);
    }
  }
  const bool nonfinite = std::ranges::any_of(shown, [](const Remedy& r) { return r.metrics.nonfinite_mismatches > 0; });
  std::vector<std::vector<std::string>> rows{{"", "PCC", "mean error", "max ULP", "cycles/tile", ""}};
  if (nonfinite) rows[0].insert(rows[0].end() - 2, "NaN/inf wrong");
  for (const Remedy& remedy : shown) rows.push_back(remedy_row(remedy, nonfinite, judged));
  std::string text = "\nWhat would help\n";
  if (shown.size() > 1) text += table_text(rows, nonfinite ? "lrrrrr" : "lrrrr", 2);
  if (!idle.empty()) text += hanging("  No better: ", join(idle, "; ") + ".", 13);
  if (const std::string advice = remedy_advice(explanation); !advice.empty()) text += hanging("", advice, 2);
  return text;
}

std::string device_text(const DeviceComparison& device) {
  std::string text = "\nThe card\n" + hanging("", device.message, 2);
  if (device.matches || !device.verdict.metrics) return text;
  return text + fmt::format("  Against the golden the card has PCC {:.6f} and {} ULP at most, and {}.\n",
                            device.verdict.metrics->pcc, explainer::figure(device.verdict.metrics->max_ulp, 3),
                            device.verdict.passed ? "passes" : "fails");
}

}  // namespace

std::string site_text(const Rung& rung) {
  return rung.kernel_source.starts_with(rung.site + ':') ? rung.kernel_source : rung.site;
}

std::string share_text(double share) {
  if (share > 0.99 && share < 0.999999) return "over 99%";
  if (std::abs(share) < least_named) return "under 1%";
  return percent(share, decimals(0));
}

std::string remedy_advice(const Explanation& explanation) {
  if (explanation.result.verdict.passed || explanation.remedies.empty()) return {};
  if (!explanation.cheapest) return "None of these passes.";
  const Remedy& remedy = explanation.remedies[*explanation.cheapest];
  if (!remedy.cycles_per_tile) return fmt::format("No setting passes. This would: {}.", remedy.change);
  const bool hides = remedy.metrics.nonfinite_mismatches > 0;
  return fmt::format("The cheapest that passes: {}{}.", remedy.change,
                     hides ? ", though only because PCC takes its wrong NaNs or infinities as zero" : "");
}

std::string explain_text(const Explanation& explanation) {
  std::string text = summary_text(explanation.result);
  if (explanation.device) text += device_text(*explanation.device);
  if (!explanation.causes.empty()) {
    text += causes_text(explanation);
  } else if (explanation.result.verdict.metrics && stand_ins(explanation.result.provenance).empty() &&
             !(ran_on_card(explanation.result.provenance) && explanation.loss > 0)) {
    text += "\nNothing is lost, so there is nothing to explain.\n";
  }
  for (const std::string& note : explanation.notes) text += "\n" + hanging("", note, 0);
  if (!explanation.remedies.empty()) text += remedies_text(explanation);
  return text + "\n" + details_text(explanation.result);
}

}  // namespace sfpusim
