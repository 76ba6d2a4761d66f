// Charts and tables that the pages of sweeps, comparisons and explanations share.
#pragma once

#include "report/accuracy.hpp"
#include "report/html/chart.hpp"
#include "verify/explain/explain.hpp"
#include "verify/profile.hpp"

namespace sfpusim::html {

Html table(const TextTable& text);

/// "PASS", "PASS*" and "FAIL" in their colours, and other text as it is.
Html verdict_badge(const std::string& text);

/// A row of bars for each series: the share of its elements in each bin.
Chart histogram_chart(const std::vector<std::pair<std::string, UlpHistogram>>& histograms);

/// One run, as a line of a chart.
struct Run {
  std::string name;
  const Explanation& explanation;
  const ErrorProfile& profile;
  size_t color = 0;
};

/// Has no series unless the result is a function of one operand.
Chart result_chart(const std::vector<Run>& runs);
Chart error_chart(const std::vector<Run>& runs);

/// The loss after each rung, as 1 - PCC or as the mean relative error.
Chart ladder_chart(const std::vector<Run>& runs, Measure measure);

Html ladder_table(const Explanation& explanation);

/// A list of warnings and diagnostics, the versions that ran, and the chip's standing.
Html trust_list(Arch arch, const std::vector<Provenance>& provenance, const std::vector<Diagnostic>& diagnostics);

/// The inputs, their shape and the parameters.
std::string case_text(const Case& resolved);

}  // namespace sfpusim::html
