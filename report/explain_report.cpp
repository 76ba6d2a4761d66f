#include "report/explain_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "arch/names.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim {
namespace {

/// Smaller causes share one line.
constexpr double least_shown = 0.02;
constexpr size_t most_shown = 5;

std::string causes_text(const Explanation& explanation) {
  std::string text = explanation.result.verdict.passed ? "\nWhere the error comes from\n" : "\nWhy\n";
  std::vector<std::string> minor;
  for (size_t i = 0; i < explanation.causes.size(); ++i) {
    const Cause& cause = explanation.causes[i];
    const std::string title = fmt::format("{} at {}", name(cause.kind), cause.site);
    if (i > 0 && (std::abs(cause.share) < least_shown || i >= most_shown)) {
      minor.push_back(fmt::format("{} ({})", title, share_text(cause.share)));
    } else {
      text += fmt::format("  {}, {}\n{}", title, share_text(cause.share), hanging("", cause.message, 6));
    }
  }
  if (!minor.empty()) text += hanging("  Also: ", ladder::listed(minor, 4) + ".", 8);
  if (!explanation.measure_reason.empty()) text += hanging("", explanation.measure_reason, 2);
  return text;
}

std::vector<std::string> remedy_row(const std::string& change, const Metrics& metrics,
                                    const std::optional<double>& cycles, bool passed, bool show_nonfinite) {
  std::vector<std::string> row{change, metrics.pcc_degenerate ? "-" : fmt::format("{:.6f}", metrics.pcc),
                               ladder::figure(metrics.max_ulp, 3)};
  if (show_nonfinite) row.push_back(with_commas(metrics.nonfinite_mismatches));
  row.push_back(cycles ? with_commas(static_cast<size_t>(std::llround(*cycles))) : "-");
  row.emplace_back(passed ? "pass" : "fail");
  return row;
}

std::string remedies_text(const Explanation& explanation) {
  const Result& result = explanation.result;
  const Metrics own = result.verdict.metrics.value_or(Metrics());
  const bool nonfinite = own.nonfinite_mismatches > 0 || std::ranges::any_of(explanation.remedies, [](const Remedy& r) {
                           return r.metrics.nonfinite_mismatches > 0;
                         });
  std::vector<std::vector<std::string>> rows{{"", "PCC", "max ULP", "cycles/tile", ""}};
  if (nonfinite) rows[0].insert(rows[0].begin() + 3, "NaN/inf wrong");
  rows.push_back(remedy_row("as it is", own, result.cost.cycles_per_tile, result.verdict.passed, nonfinite));
  std::vector<std::string> idle;
  for (const Remedy& remedy : explanation.remedies) {
    if (remedy.same_output && remedy.passed == result.verdict.passed) {
      idle.push_back(remedy.change);
    } else {
      rows.push_back(remedy_row(remedy.change, remedy.metrics, remedy.cycles_per_tile, remedy.passed, nonfinite));
    }
  }
  std::string text = result.verdict.passed ? "\nWith one change\n" : "\nWhat would help\n";
  if (rows.size() > 2) text += table_text(rows, nonfinite ? "lrrrr" : "lrrr", 2);
  if (!idle.empty()) text += hanging("  The same output: ", join(idle, "; ") + ".", 19);
  if (const std::string advice = remedy_advice(explanation); !advice.empty()) text += hanging("", advice, 2);
  return text;
}

std::string device_text(const DeviceComparison& device) {
  std::string text = "\nThe card\n" + hanging("", device.message, 2);
  if (device.matches || !device.verdict.metrics) return text;
  return text + fmt::format("  Against the golden the card has PCC {:.6f} and {} ULP at most, and {}.\n",
                            device.verdict.metrics->pcc, ladder::figure(device.verdict.metrics->max_ulp, 3),
                            device.verdict.passed ? "passes" : "fails");
}

}  // namespace

std::string share_text(double share) {
  if (share > 0.99 && share < 0.999999) return "over 99%";
  if (std::abs(share) < 0.01) return "under 1%";
  return fmt::format("{:.0f}%", share * 100);
}

std::string remedy_advice(const Explanation& explanation) {
  if (explanation.result.verdict.passed || explanation.remedies.empty()) return {};
  if (!explanation.cheapest) return "None of these passes.";
  const Remedy& remedy = explanation.remedies[*explanation.cheapest];
  if (!remedy.cycles_per_tile) return fmt::format("No setting passes. This would: {}.", remedy.change);
  return fmt::format("The cheapest that passes: {}.", remedy.change);
}

std::string explain_text(const Explanation& explanation) {
  std::string text = summary_text(explanation.result);
  if (explanation.device) text += device_text(*explanation.device);
  if (!explanation.causes.empty()) {
    text += causes_text(explanation);
  } else if (explanation.result.verdict.metrics) {
    text += "\nNothing is lost, so there is nothing to explain.\n";
  }
  for (const std::string& note : explanation.notes) text += "\n" + hanging("", note, 0);
  if (!explanation.remedies.empty()) text += remedies_text(explanation);
  return text + "\n" + details_text(explanation.result);
}

}  // namespace sfpusim
