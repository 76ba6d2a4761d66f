#include "report/compare/overview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "base/names.hpp"
#include "report/compare/conclusion.hpp"
#include "report/compare/tables.hpp"
#include "report/html/chart.hpp"
#include "report/text.hpp"

namespace sfpusim {

using namespace html;

namespace {

/// Bars for each op, side by side for its contenders.
Html overview_chart(const Conclusion& conclusion, Chart chart, const std::function<Point(const Contender&)>& measure) {
  std::vector<std::string> ops;
  std::vector<std::string> names;
  for (const OpConclusion& op : conclusion.ops) {
    for (const Contender& each : op.contenders) {
      Point point = measure(each);
      if (std::isnan(point.y)) continue;
      const size_t color = index_of(names, each.name);
      if (color == chart.series.size()) chart.series.push_back({each.name, Series::Mark::bars, color});
      point.x = static_cast<double>(index_of(ops, op.op));
      chart.series[color].points.push_back(point);
    }
  }
  chart.x.ticks = category_ticks(ops);
  return names.size() > most_lines ? Html() : draw(chart);
}

/// With the first note that the library has on each contender's kernels, since it may outweigh the figures.
Html caveats_of(const OpConclusion& op) {
  std::map<std::string, std::vector<Contender>> by_note;
  for (const Contender& each : op.contenders) {
    const std::vector<Provenance>& kernels = each.rows[0]->explanation.result.provenance;
    const auto noted = std::ranges::find_if_not(kernels, &std::string::empty, &Provenance::note);
    if (noted != kernels.end()) by_note[fmt::format("({}): {}", noted->op, noted->note)].push_back(each);
  }
  std::string text = op.caveat;
  for (const auto& [note, who] : by_note) text += fmt::format("{}{} {}.", text.empty() ? "" : " ", names_of(who), note);
  return text;
}

std::string standings_of(const Comparison& comparison) {
  std::map<std::string_view, std::vector<std::string>> chips;
  for (const CompareRow& row : comparison.rows) {
    const Chip& on = chip(row.asked.settings.arch);
    add_once(chips[on.standing], std::string(on.name));
  }
  std::vector<std::string> parts;
  parts.reserve(chips.size());
  for (const auto& [standing, names] : chips)
    parts.push_back(fmt::format("{} {} {}", series_text(names), names.size() == 1 ? "is" : "are", standing));
  return join(parts, "; ");
}

}  // namespace

Html conclusion_section(const Comparison& comparison) {
  const Conclusion conclusion = conclude(comparison);
  std::vector<Row> rows{{"Op", "Accuracy", "Speed", "Bear in mind"}};
  for (const OpConclusion& op : conclusion.ops) {
    if ((op.accuracy + op.speed + op.caveat).empty()) continue;
    rows.push_back({element("b", op.op), op.accuracy, op.speed, caveats_of(op)});
  }
  if (std::ranges::all_of(conclusion.ops, &Html::empty, caveats_of)) {
    for (Row& row : rows) row.pop_back();
  }
  Html content;
  for (const std::string& line : conclusion.summary) content += element("p", line, "lead");
  for (const std::string& finding : compare_findings(comparison)) content += paragraph(finding);
  content += table(rows, "lwww");
  content += note("These are simulations: " + standings_of(comparison) + ". " + times_note(comparison));
  if (conclusion.ops.size() > 1) {
    const auto error = [](const Contender& each) {
      return Point{0, std::min(each.error, 1.0), short_number(each.error, 3)};
    };
    const auto time = [](const Contender& each) { return Point{0, each.seconds * 1e6, duration_text(each.seconds)}; };
    content +=
        columns({overview_chart(conclusion,
                                {"Error: lower is better", Width::half, {}, {"relative error, up to 1", true}}, error),
                 overview_chart(conclusion, {"Time: lower is better", Width::half, {}, {"microseconds", true}}, time)});
  }
  return section("Conclusion", "", content);
}

}  // namespace sfpusim
