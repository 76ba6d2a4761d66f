#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/html/accuracy.hpp"
#include "report/run_report.hpp"
#include "report/sweep/input_axis.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/tables.hpp"

namespace sfpusim {
namespace {

using namespace html;

Html error_against_input(const Sweep& sweep) {
  const InputAxis input(sweep);
  Series faults{"mismatch, zeroed or unflushed results", Series::Mark::dots, 1};
  const double top = std::max(sweep.tally.total().max_ulp, 0.5);
  const bool logarithmic = top > 20;
  for (size_t i = 0; i < input.starts().size(); ++i) {
    const Tally& slice = sweep.tally.slices.at(input.starts()[i]);
    if (std::ranges::any_of(fault_outcomes, [&](Outcome outcome) { return slice.count(outcome) > 0; })) {
      faults.points.push_back({input.position(i), top, short_number(float_of(input.starts()[i]))});
    }
  }
  const Series largest{"largest error", Series::Mark::line, 0, input.largest_errors(sweep, logarithmic)};
  Chart chart{"", Width::full, input.axis(), {"ULP", logarithmic, {0}}, {largest}, {{0.5, "correctly rounded"}}};
  if (!faults.points.empty()) chart.series.push_back(faults);
  if (sweep.subject.ulp_limit) chart.limits.push_back({*sweep.subject.ulp_limit, "limit"});
  return draw(chart);
}

Html headline_figures(const Sweep& sweep, const Tally& total) {
  std::vector<std::pair<std::string, Html>> items{
      {"Max ULP", short_number(total.max_ulp)},
      {"Mean ULP where misrounded", short_number(total.mean_ulp())},
      {"Correctly rounded", percentage(total.correctly_rounded_fraction())}};
  if (const double cycles = sweep.subject.cycles_per_tile; cycles > 0) {
    items.emplace_back("Cycles per tile", short_number(cycles, 6));
  }
  if (const auto limit = sweep.subject.ulp_limit; limit && stand_ins(sweep.subject.provenance).empty()) {
    items.emplace(items.begin(), fmt::format("Within {} ULP", *limit), verdict(!sweep_failure(sweep)));
  }
  return figures(items);
}

}  // namespace

std::string sweep_html(const Sweep& sweep) {
  const SweepSubject& subject = sweep.subject;
  const Tally total = sweep.tally.total();
  const std::vector<std::string> faults = sweep_faults(sweep);
  const std::string groups = group_maxima_text(sweep.tally);
  constexpr size_t most_binade_rows = 24;

  const std::string unjudged = unjudged_text(subject.provenance);
  Html body = (unjudged.empty() ? Html() : paragraph(unjudged)) + headline_figures(sweep, total);
  body += section("Wrong without a ULP error", "", list({faults.begin(), faults.end()}));
  body += section("Error against input", "", error_against_input(sweep));
  body += section("Outcomes", groups,
                  columns({draw(histogram_chart({{"", sweep.tally.histogram}})), table(outcome_table(total))}));
  body += columns({section("Worst inputs", "", table(worst_table(sweep.tally.worst, subject))),
                   section("Special values", special_summary(sweep), table(special_table(sweep)))});
  body += section("Error by binade", "Neighbours that behave alike share a row.",
                  table(binade_table(sweep, most_binade_rows)) +
                      folded("Every binade", table(binade_table(sweep, sweep.tally.slices.size()))));
  body += section("What ran", "", trust_list(subject.arch, subject.provenance, subject.diagnostics));
  return page(sweep_headline(sweep), "A sweep of " + sweep_scope(subject), body);
}

}  // namespace sfpusim
