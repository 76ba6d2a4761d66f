// What every form of a comparison shows.
#pragma once

#include "report/accuracy.hpp"
#include "report/compare/axes.hpp"

namespace sfpusim {

/// "logit on 3 chips, 2 releases"
std::string compare_headline(const Comparison& comparison);

/// What decides the verdict, and why the first rows to fail do.
std::vector<std::string> compare_findings(const Comparison& comparison);

/// A larger error in one element is worth a word, whatever the verdict.
inline constexpr double outlier_ulp = 16;

/// It meets its threshold, which does not look at single elements, and some of those are far out.
bool passes_with_outliers(const CompareRow& row);

/// "PCC 0.99"
std::string threshold_text(const std::vector<CheckResult>& checks);

/// The varying axes, then the figures. A row that cannot run has one cell after its axes, which says why.
TextTable row_table(const Comparison& comparison);

/// What the marks in that table mean.
std::vector<std::string> row_footnotes(const Comparison& comparison);
/// What the times include.
std::string times_note(const Comparison& comparison);

/// Where there are many pairs, only those that differ on one axis.
TextTable pair_table(const Comparison& comparison);

/// Stand-ins, substituted releases, diagnostics and each chip's standing.
std::vector<std::string> compare_notes(const Comparison& comparison);

}  // namespace sfpusim
