// The page of `rng --html`.
#include <fmt/core.h>

#include <cmath>

#include "report/accuracy.hpp"
#include "report/html/chart.hpp"
#include "report/rng_report.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

using html::Html;

constexpr size_t most_bars = 72;

struct Bar {
  std::string label;
  std::string tip;
  size_t count = 0;
  double expected = 0;
};

/// One for each value if there are few, which also shows those outside the range.
std::vector<Bar> bars_of(const RngResult& result) {
  std::vector<Bar> bars;
  if (!result.counts.empty() && result.counts.size() <= most_bars) {
    for (const auto& [value, count, expected] : result.counts) {
      bars.push_back({sample_text(value, result), sample_text(value, result), count, expected});
    }
    return bars;
  }
  for (const auto& [low, high, count, expected] : result.histogram) {
    bars.push_back({short_number(low, 4), fmt::format("[{}, {})", sample_text(low, result), sample_text(high, result)),
                    count, expected});
  }
  return bars;
}

Html histogram(const RngResult& result) {
  using Mark = html::Series::Mark;
  const bool mask = result.law == Distribution::Kind::mask;
  html::Series drawn{mask ? "not 0" : "drawn", Mark::bars, 0};
  html::Series expected{"expected", Mark::bars, 1};
  std::vector<std::string> labels;
  for (const Bar& bar : bars_of(result)) {
    const auto x = static_cast<double>(labels.size());
    const std::string tip = fmt::format("{}: {}, expected {:.0f}", bar.tip, with_commas(bar.count), bar.expected);
    drawn.points.push_back({x, static_cast<double>(bar.count), tip});
    expected.points.push_back({x, bar.expected, tip});
    labels.push_back(bar.label);
  }
  return html::draw(html::Chart{.title = "Histogram",
                                .width = html::Width::full,
                                .x = {.label = mask ? "probability" : "value", .ticks = html::category_ticks(labels)},
                                .y = {.label = "samples", .cover = {0}},
                                .series = {drawn, expected}});
}

Html lane_map(const RngResult& result) {
  if (result.lane_correlation.empty()) return {};
  std::vector<std::vector<double>> rows = result.lane_correlation;
  for (std::vector<double>& row : rows) {
    for (double& correlation : row) correlation = std::abs(correlation);
  }
  const html::Axis lanes{.label = "lane", .cover = {0, static_cast<double>(rows.size())}};
  return html::draw(html::HeatMap{.title = "Lane correlation", .x = lanes, .y = lanes, .rows = std::move(rows)});
}

Html tests_table(const RngResult& result) {
  std::vector<html::Row> rows{{"Test", "Verdict", "p-value", "Measured"}};
  for (const RngTest& test : result.tests) {
    rows.push_back(
        {test.name, test.skipped ? Html("skipped") : html::verdict(test.passed), p_value_text(test), test.message});
  }
  return html::table(rows, "llrw");
}

Html causes_list(const RngResult& result) {
  std::vector<Html> items;
  for (const RngTest& test : result.tests) {
    for (const RngCause& cause : test.causes) items.push_back(html::code(cause.kind) + " " + cause.message);
  }
  return items.empty() ? Html() : html::list(items);
}

}  // namespace

std::string rng_html(const RngResult& result) {
  Html body = html::figures({{"Verdict", html::verdict(result.passed)},
                             {"Samples", with_commas(result.samples)},
                             {"Out of range", with_commas(result.out_of_range)},
                             {"Cycles per tile", fmt::format("{:.0f}", result.run.cost.cycles_per_tile)}});
  body += html::section("Why it fails", {}, causes_list(result));
  body += html::section("Tests", false_alarm_text(result), tests_table(result));
  body += html::section("Shares", {}, histogram(result));
  body += html::section("Lanes",
                        "The strongest correlation of each two lanes, up to four draws apart. Independent lanes leave "
                        "only the diagonal.",
                        lane_map(result));
  body += html::element("pre", details_text(result.run), "note");
  return html::page(headline(result.run), law_text(result), body);
}

}  // namespace sfpusim
