#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/compare/report.hpp"
#include "report/compare/tables.hpp"
#include "report/html/accuracy.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {
namespace {

using namespace html;

/// These keep a page readable and small, however long the lists are. The table of runs always has every row.
constexpr size_t most_lines = 8;
constexpr size_t most_charted_ops = 6;
constexpr size_t most_pairs = 300;

using Rows = std::vector<const CompareRow*>;

/// The rows of one op that ran, and the axes that tell them apart.
struct OpRows {
  Rows rows;
  std::vector<CompareAxis> axes;
};

OpRows rows_of_op(const Comparison& comparison, size_t op) {
  OpRows found{{}, varying_axes(comparison)};
  std::erase(found.axes, CompareAxis::op);
  for (const CompareRow& row : comparison.rows) {
    if (row.op == op && row.unavailable.empty()) found.rows.push_back(&row);
  }
  return found;
}

Html folded_if_long(const Html& table, size_t rows) {
  constexpr size_t most_open = 16;
  return rows > most_open ? folded(fmt::format("{} rows", rows), table) : table;
}

size_t index_of(std::vector<std::string>& names, const std::string& name) {
  const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) names.push_back(name);
  return index;
}

/// One chart for each chip, on the same scales. A run has the same colour on every chip.
Html chart_per_chip(const OpRows& op, const std::function<Chart(const std::vector<Run>&)>& make) {
  std::vector<CompareAxis> axes = op.axes;
  std::erase(axes, CompareAxis::chip);
  std::vector<std::string> labels;
  std::map<Arch, std::vector<Run>> runs;
  for (const CompareRow* row : op.rows) {
    const std::string label = axes.empty() ? "simulated" : row_label(*row, axes);
    const size_t color = index_of(labels, label);
    if (color < most_lines) runs[row->asked.settings.arch].push_back({label, row->explanation, row->profile, color});
  }
  std::vector<Chart> charts;
  std::vector<double> heights;
  for (const auto& [arch, of_chip] : runs) {
    Chart& chart = charts.emplace_back(make(of_chip));
    chart.title = name(arch);
    chart.width = std::array{Width::full, Width::half, Width::third}.at(runs.size() - 1);
    for (const Series& series : chart.series) {
      for (const Point& point : series.points) heights.push_back(point.y);
    }
  }
  std::vector<Html> drawn;
  for (Chart& chart : charts) {
    chart.y.cover = heights;
    drawn.push_back(draw(chart));
  }
  return columns(drawn) + (labels.size() > most_lines ? note("Only the first eight settings are drawn.") : Html());
}

Html histogram(const OpRows& op) {
  std::vector<std::pair<std::string, UlpHistogram>> histograms;
  for (const CompareRow* row : op.rows) {
    if (histograms.size() < most_lines) histograms.emplace_back(row_label(*row, op.axes), row->profile.histogram);
  }
  Chart chart = histogram_chart(histograms);
  if (op.rows.size() > most_lines) chart.title += ", first eight runs";
  return draw(chart);
}

/// PCC is drawn unless it is undefined for a run, or a run fails for a reason that it does not show.
Measure common_measure(const Rows& rows) {
  const auto shown_by_pcc = [](const CompareRow* row) {
    const Verdict& verdict = row->explanation.result.verdict;
    return row->explanation.measure == Measure::pcc ||
           (verdict.passed && verdict.metrics && !verdict.metrics->pcc_degenerate);
  };
  return std::ranges::all_of(rows, shown_by_pcc) ? Measure::pcc : Measure::relative_error;
}

/// Where runs outnumber the colours, those of a chip share one.
Html accuracy_against_cycles(const OpRows& op) {
  constexpr double least_drawn = 1e-12;
  const bool by_pcc = common_measure(op.rows) == Measure::pcc;
  Chart chart{"Accuracy against cycles: lower left is better",
              Width::half,
              {"cycles per tile", false, {0}},
              {by_pcc ? "1 - PCC" : "mean relative error", true}};
  std::vector<std::string> legends;
  for (const CompareRow* row : op.rows) {
    const Result& result = row->explanation.result;
    const std::optional<Metrics>& metrics = result.verdict.metrics;
    if (!metrics) continue;
    const std::string label = row_label(*row, op.axes);
    const size_t color = index_of(legends, op.rows.size() <= most_lines ? label : axis_value(*row, CompareAxis::chip));
    if (color == chart.series.size()) chart.series.push_back({legends[color], Series::Mark::dots, color});
    const double loss = by_pcc ? 1 - metrics->pcc : metrics->mean_relative_error;
    chart.series[color].points.push_back({result.cost.cycles_per_tile, std::max(loss, least_drawn),
                                          fmt::format("{}: PCC {}", label, pcc_text(metrics->pcc))});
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
  Rows shown;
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
  return folded_if_long(table(rows, std::string(rows[0].size(), 'r')), rows.size() - 1);
}

Html op_sections(const OpRows& op, const std::string& prefix) {
  if (op.rows.empty()) return {};
  const Measure measure = common_measure(op.rows);
  const auto ladder = [&](const std::vector<Run>& runs) { return ladder_chart(runs, measure); };

  Html tables;
  for (size_t i = 0; i < std::min(op.rows.size(), most_lines); ++i) {
    const Html table = ladder_table(op.rows[i]->explanation);
    if (!table.empty()) tables += element("h3", row_label(*op.rows[i], op.axes)) + table;
  }
  const Html steps = chart_per_chip(op, ladder) + folded("Every step", tables);
  return section(prefix + "Result against input", "", chart_per_chip(op, result_chart)) +
         section(prefix + "Error against input", "The largest error in each interval of the input.",
                 chart_per_chip(op, error_chart)) +
         section(prefix + (measure == Measure::pcc ? "PCC lost, step by step" : "Error gained, step by step"),
                 "From the golden to the device, each step is one more departure from exact arithmetic.", steps) +
         section(prefix + "Errors and cost", "", columns({histogram(op), accuracy_against_cycles(op)})) +
         section(prefix + "Special values",
                 "A result in red is not within 1% of the golden, or has the wrong sign of zero.", special_table(op));
}

Html run_table(const Comparison& comparison) {
  const TextTable text = row_table(comparison);
  const size_t axes = varying_axes(comparison).size();
  std::vector<Row> rows{Row(text.rows[0].begin(), text.rows[0].end())};
  for (size_t i = 0; i < comparison.rows.size(); ++i) {
    const CompareRow& row = comparison.rows[i];
    Cell& first_figure = rows.emplace_back(text.rows[i + 1].begin(), text.rows[i + 1].end())[axes];
    const Verdict& found = row.explanation.result.verdict;
    if (found.metrics) first_figure.content = verdict(found.passed);
    if (!row.unavailable.empty()) first_figure.span = rows[0].size() - axes;
  }
  return table(rows, text.alignment);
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
  const std::vector<std::string> findings = compare_findings(comparison);
  Html summary;
  for (size_t i = 1; i < findings.size(); ++i) summary += paragraph(findings[i]);
  Html body = section(findings[0], "", summary + run_table(comparison));

  const size_t ops = comparison.rows.back().op + 1;
  Html subtitle;
  for (size_t op = 0; op < std::min(ops, most_charted_ops); ++op) {
    const OpRows rows = rows_of_op(comparison, op);
    if (rows.rows.empty()) continue;
    const std::string prefix = ops > 1 ? axis_value(*rows.rows[0], CompareAxis::op) + ": " : "";
    subtitle += element("span", prefix + case_text(rows.rows[0]->explanation.result.resolved));
    body += op_sections(rows, prefix);
  }
  if (ops > most_charted_ops) body += note(fmt::format("Only the first {} ops are charted.", most_charted_ops));
  const std::vector<std::string> notes = compare_notes(comparison);
  body += pair_section(comparison) + section("What ran", "", list({notes.begin(), notes.end()}));
  return page(compare_headline(comparison), subtitle, body);
}

}  // namespace sfpusim
