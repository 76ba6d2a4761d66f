#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/names.hpp"
#include "report/compare/overview.hpp"
#include "report/compare/ranking.hpp"
#include "report/compare/report.hpp"
#include "report/compare/tables.hpp"
#include "report/explain_report.hpp"
#include "report/html/accuracy.hpp"
#include "report/text.hpp"
#include "verify/sweep/side_by_side.hpp"

namespace sfpusim {
namespace {

using namespace html;

/// These keep a page readable and small, however long the lists are. The table of runs always has every row.
constexpr size_t most_charted_ops = 6;
constexpr size_t most_pairs = 300;

/// The rows of one problem that ran, and the axes that tell them apart.
struct OpRows {
  CompareRows rows;
  std::vector<CompareAxis> axes;
  std::vector<Run> runs;  ///< Rows with the same results are one run, so that no line hides another.
  std::string setting;    ///< Which of the op's problems this is, if it has several.
};

bool same_results(const Comparison& comparison, const CompareRow* a, const CompareRow* b) {
  return std::ranges::any_of(comparison.pairs, [&](const ComparePair& pair) {
    return &comparison.rows[pair.first] == a && &comparison.rows[pair.second] == b && pair.differing == 0;
  });
}

/// Of an op's problems, that with the largest error.
OpRows rows_of_op(const Comparison& comparison, size_t op) {
  const CompareRow* worst = nullptr;
  for (const CompareRow& row : comparison.rows) {
    if (row.op == op && row.unavailable.empty() && (!worst || row.relative_error > worst->relative_error)) worst = &row;
  }
  OpRows found{{}, rival_axes(comparison)};
  if (worst == nullptr) return found;
  std::vector<CompareAxis> others = varying_axes(comparison);
  std::erase_if(others, [&](const CompareAxis& x) { return x == "op" || std::ranges::count(found.axes, x) > 0; });
  found.setting = row_label(*worst, others);
  CompareRows drawn;
  for (const CompareRow& row : comparison.rows) {
    if (row.problem != worst->problem || !row.unavailable.empty()) continue;
    found.rows.push_back(&row);
    const std::string label = found.axes.empty() ? "simulated" : row_label(row, found.axes);
    const auto twin = std::ranges::find_if(drawn, [&](auto* other) { return same_results(comparison, other, &row); });
    if (twin != drawn.end()) {
      found.runs[twin - drawn.begin()].name += " = " + label;
    } else if (drawn.size() < most_lines) {
      found.runs.push_back({label, row.explanation, row.profile, found.rows.size() - 1});
      drawn.push_back(&row);
    }
  }
  if (found.rows.size() > most_lines) {
    for (size_t i = 0; i < found.runs.size(); ++i) found.runs[i].color = i;
  }
  return found;
}

Html folded_if_long(const Html& table, size_t rows) {
  constexpr size_t most_open = 16;
  return rows > most_open ? folded(fmt::format("{} rows", rows), table) : table;
}

Html histogram(const OpRows& op) {
  std::vector<std::pair<std::string, UlpHistogram>> histograms;
  histograms.reserve(op.runs.size());
  for (const Run& run : op.runs) histograms.emplace_back(run.name, run.profile.histogram);
  Chart chart = histogram_chart(histograms);
  for (size_t i = 0; i < op.runs.size(); ++i) chart.series[i].color = op.runs[i].color;
  return draw(chart);
}

/// The share of each run's loss that each kind of cause has.
Html cause_chart(const OpRows& op) {
  constexpr double least_share = 0.05;
  constexpr size_t most_kinds = 5;
  Chart chart{"Where the accuracy is lost", Width::half, {}, {"% of the run's loss", false, {0, 100}}};
  std::vector<std::string> kinds;
  for (const Run& run : op.runs) {
    std::map<CauseKind, double> shares;
    for (const Cause& cause : run.explanation.causes) shares[cause.kind] += cause.share;
    Series series{run.name, Series::Mark::bars, run.color};
    for (const auto& [kind, share] : shares) {
      const std::string text(name(kind));
      if (share < least_share || (kinds.size() == most_kinds && std::ranges::count(kinds, text) == 0)) continue;
      series.points.push_back(
          {static_cast<double>(index_of(kinds, text)), 100 * std::min(share, 1.0), share_text(share)});
    }
    chart.series.push_back(series);
  }
  chart.x.ticks = category_ticks(kinds);
  return draw(chart);
}

/// Where runs outnumber the colours, those of a chip share one.
Html accuracy_against_cycles(const OpRows& op) {
  constexpr double least_drawn = 1e-12;
  constexpr size_t most_named = 3;
  Chart chart{"Accuracy against cycles: lower left is better",
              Width::half,
              {"cycles per tile", false, {0}},
              {"relative error", true}};
  std::vector<std::string> legends;
  for (const CompareRow* row : op.rows) {
    const Result& result = row->explanation.result;
    if (!is_checked(*row)) continue;
    const std::string label = row_label(*row, op.axes);
    const size_t color = index_of(legends, op.rows.size() <= most_lines ? label : axis_value(*row, "chip"));
    if (color == chart.series.size()) chart.series.push_back({legends[color], Series::Mark::dots, color});
    chart.series[color].points.push_back(
        {result.cost.cycles_per_tile, std::max(row->relative_error, least_drawn), label});
  }
  std::vector<Point*> timed;
  std::vector<std::pair<double, double>> figures;
  for (Series& series : chart.series) {
    for (Point& point : series.points) {
      if (point.x == 0) continue;
      timed.push_back(&point);
      figures.emplace_back(point.y, point.x);
    }
  }
  const std::vector<bool> best = best_trade_offs(figures);
  // Dots at one place hide each other, so the first gets all their names.
  std::map<std::pair<double, double>, Point*> first_at;
  for (size_t i = 0; i < best.size(); ++i) {
    if (!best[i] || timed[i]->y >= useless_error) continue;
    std::string& label = first_at.emplace(figures[i], timed[i]).first->second->label;
    if (label.empty()) label = "best trade-off";
    if (op.rows.size() <= most_named) label.append(&label == &timed[i]->label ? ": " : " = ").append(timed[i]->tip);
  }
  return draw(chart);
}

/// An ordinary result that is a little off is no news in a table of special values.
bool is_noteworthy(const SweepPoint& point, DType dtype) {
  constexpr double tolerance = 0.01;
  const bool close = std::abs(value_of(point.result, dtype) - point.golden) < tolerance * std::abs(point.golden);
  return !close && !special_agrees(point, dtype);
}

Html special_table(const OpRows& op) {
  CompareRows shown;
  std::ranges::copy_if(op.rows, std::back_inserter(shown),
                       [](const CompareRow* row) { return !row->specials.empty(); });
  // Integers have special values of their own, which do not line up with those of floats.
  const auto inputs = [](const CompareRow* row) { return row->specials.back().operands; };
  std::erase_if(shown,
                [&, first = shown.empty() ? nullptr : shown[0]](auto* row) { return inputs(row) != inputs(first); });
  if (shown.empty()) return {};
  shown.resize(std::min(shown.size(), 3 * most_lines));

  const Result& first = shown[0]->explanation.result;
  std::vector<Row> rows{{"Input", "Golden"}};
  for (const CompareRow* row : shown) rows[0].emplace_back(op.axes.empty() ? "Result" : row_label(*row, op.axes));
  for (size_t i = 0; i < shown[0]->specials.size(); ++i) {
    Row cells{operands_text(shown[0]->specials[i], input_dtypes(first.resolved)),
              short_number(shown[0]->specials[i].golden, 6)};
    bool all_agree = true;
    for (const CompareRow* row : shown) {
      const DType dtype = row->explanation.result.output_dtype;
      const bool agrees = !is_noteworthy(row->specials[i], dtype);
      const std::string value = word_text(row->specials[i].result, dtype);
      cells.emplace_back(agrees ? Html(value) : alert(value));
      all_agree = all_agree && agrees;
    }
    if (!all_agree || first.resolved.inputs.size() == 1) rows.push_back(cells);
  }
  if (rows.size() < 2) return {};
  return note("A result in red is not within 1% of the golden, or has the wrong sign of zero.") +
         table(rows, std::string(rows[0].size(), 'r'));
}

Html randomness_table(const OpRows& op) {
  const auto& tests = op.rows[0]->randomness;
  std::vector<Row> rows{{"Test of randomness"}};
  for (const RngTest& test : tests) rows.push_back({test.name});
  for (const CompareRow* row : op.rows) {
    if (row->randomness.size() != tests.size()) continue;
    rows[0].emplace_back(op.axes.empty() ? "Result" : row_label(*row, op.axes));
    for (size_t i = 0; i < tests.size(); ++i) {
      const RngTest& test = row->randomness[i];
      rows[i + 1].emplace_back(test.skipped  ? Html("not tested")
                               : test.passed ? verdict(true)
                                             : verdict(false) + " " + test.message);
    }
  }
  return table(rows, "l" + std::string(rows[0].size() - 1, 'w'));
}

/// For a result of one element, of which there is nothing to chart.
Html value_table(const OpRows& op) {
  std::vector<Row> rows{{"Run", "Result", "Exact", "Error in ULP"}};
  for (const Run& run : op.runs) {
    for (const ErrorProfile::Sample& sample : run.profile.samples)
      rows.push_back(
          {run.name, short_number(sample.result, 6), short_number(sample.golden, 6), short_number(sample.ulp, 3)});
  }
  return table(rows, "lrrr");
}

Html op_section(const OpRows& op) {
  if (op.rows.empty()) return {};
  Html steps;
  for (const Run& run : op.runs) {
    const Html table = ladder_table(run.explanation);
    if (!table.empty()) steps += element("h3", run.name) + table;
  }
  const bool is_scalar = op.rows[0]->explanation.result.output.size() == 1;
  std::vector<Html> charts{cause_chart(op)};
  if (!is_scalar) charts = {draw(result_chart(op.runs)), draw(error_chart(op.runs)), charts[0], histogram(op)};
  if (op.rows.size() > 1) charts.push_back(accuracy_against_cycles(op));
  std::erase_if(charts, [](const Html& chart) { return chart.empty(); });
  Html content = is_scalar ? value_table(op) : Html();
  for (size_t i = 0; i < charts.size(); i += 2) {
    content += columns({charts[i], i + 1 < charts.size() ? charts[i + 1] : Html(" ")});
  }
  std::string lead = case_text(op.rows[0]->explanation.result.resolved) + ".";
  if (!op.setting.empty()) lead += " Of the op's settings, this has the largest error.";
  if (op.runs.size() == most_lines) lead += " At most eight different results are drawn.";
  return section(op.rows[0]->label + (op.setting.empty() ? "" : ", " + op.setting), lead,
                 content + randomness_table(op) + folded("Every step from the golden to the device", steps) +
                     folded("Special values", special_table(op)));
}

Html run_table(const Comparison& comparison) {
  const TextTable text = row_table(comparison);
  const size_t axes = varying_axes(comparison).size();
  std::vector<Row> rows{Row(text.rows[0].begin(), text.rows[0].end())};
  for (size_t i = 0; i < comparison.rows.size(); ++i) {
    const CompareRow& row = comparison.rows[i];
    Cell& first_figure = rows.emplace_back(text.rows[i + 1].begin(), text.rows[i + 1].end())[axes];
    first_figure.content = verdict_badge(text.rows[i + 1][axes]);
    if (!row.unavailable.empty()) first_figure.span = rows[0].size() - axes;
  }
  std::string alignment = text.alignment;
  for (const char* heading : {"Threshold", "Kernel"})
    alignment.at(std::ranges::find(text.rows[0], heading) - text.rows[0].begin()) = 'n';
  Html content = table(rows, alignment);
  for (const std::string& footnote : row_footnotes(comparison)) content += note(footnote);
  return content;
}

Html pair_section(const Comparison& comparison) {
  TextTable pairs = pair_table(comparison);
  const size_t shown = std::min(pairs.rows.size() - 1, most_pairs);
  pairs.rows.resize(shown + 1);
  const std::string lead = shown < comparison.pairs.size() ? fmt::format("{} of the {} pairs, each one setting apart.",
                                                                         shown, comparison.pairs.size())
                                                           : "";
  return section("Differences between runs", lead, folded_if_long(table(pairs), shown));
}

}  // namespace

std::string compare_html(const Comparison& comparison) {
  Html body = conclusion_section(comparison) + section("Every run", "", run_table(comparison));
  const size_t ops = comparison.rows.back().op + 1;
  for (size_t op = 0; op < std::min(ops, most_charted_ops); ++op) body += op_section(rows_of_op(comparison, op));
  if (ops > most_charted_ops) body += note(fmt::format("Only the first {} ops are charted.", most_charted_ops));
  const std::vector<std::string> notes = compare_notes(comparison);
  body += pair_section(comparison) + section("What ran", "", list({notes.begin(), notes.end()}));
  return page(compare_headline(comparison), "", body);
}

}  // namespace sfpusim
