// A comparison of programs as text, Markdown, CSV and a page.
#include "report/program/comparison_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/compare/tables.hpp"
#include "report/explain_report.hpp"
#include "report/html/accuracy.hpp"
#include "report/markup.hpp"
#include "report/program/comparison.hpp"
#include "report/program/report.hpp"
#include "report/text.hpp"

namespace sfpusim::program {
namespace {

constexpr size_t verdict_column = 2;

std::string comparison_title(const Json& comparison) {
  std::vector<std::string> labels;
  for (const Json& row : comparison.at("rows")) labels.push_back(text_at(row, "label"));
  return fmt::format("{} on {}", text_at(comparison.at("rows").at(0), "op"), series_text(labels));
}

std::string whole_text(std::optional<double> count) { return count ? with_commas(std::llround(*count)) : "-"; }

std::string run_threshold(const Json& row) {
  if (row.value("exit_status", 0) != 0) return "the program's own";
  std::vector<CheckResult> checks;
  for (const Json& check : row.value("checks", Json::array())) {
    checks.push_back({.name = check.at("name"), .limit = number_from(check.at("limit"))});
  }
  return threshold_text(checks);
}

bool has_outliers(const Json& row) {
  const bool by_ulp = std::ranges::any_of(row.at("checks"), [](const Json& c) { return c.at("name") == "max-ulp"; });
  return !by_ulp && (number_at(row, "max_ulp") > outlier_ulp || number_at(row, "nonfinite_mismatches") > 0);
}

std::string run_verdict(const Json& row) {
  if (!row.at("passed")) return "FAIL";
  return !row.at("judged") ? "not judged" : has_outliers(row) ? "PASS*" : "PASS";
}

TextTable runs_table(const Json& comparison) {
  TextTable table{
      {{"Run", "ttnn", "Verdict", "PCC", "Rel. error", "Max ULP", "Threshold", "Cycles", "Time", "Leading cause"}},
      "lllrrrlrrw"};
  for (const Json& row : comparison.at("rows")) {
    if (!row.at("unavailable").is_null()) {
      table.rows.push_back({text_at(row, "label"), "unavailable: " + text_at(row, "unavailable")});
      continue;
    }
    const Json causes = row.value("causes", Json::array());
    const auto figure = [&](const char* key) { return number_at(row, key).value_or(std::nan("")); };
    table.rows.push_back(
        {text_at(row, "label"), text_at(row, "ttnn"), run_verdict(row), pcc_text(figure("pcc")),
         short_number(figure("relative_error"), 3), short_number(figure("max_ulp"), 3), run_threshold(row),
         whole_text(number_at(row, "cycles")),
         figure("device_seconds") > 0 ? duration_text(figure("device_seconds")) : "-",
         causes.empty() ? "-" : cause_title(causes[0]) + ", " + share_text(number_from(causes[0].at("share")))});
  }
  return table;
}

/// The ops that take a cycle or lose accuracy in some run, the dearest first.
std::vector<std::string> notable_ops(const Json& comparison) {
  std::map<std::string, std::pair<double, double>> weights;
  for (const Json* row : rows_that_ran(comparison.at("rows"))) {
    for (const auto& [op, total] : totals_by_op(*row)) {
      if (total.cycles == 0 && total.share == 0) continue;
      weights[op].first -= total.cycles;
      weights[op].second -= total.share;
    }
  }
  std::vector<std::string> ops;
  ops.reserve(weights.size());
  for (const auto& [op, weight] : weights) ops.push_back(op);
  std::ranges::stable_sort(ops, {}, [&](const std::string& op) { return weights[op]; });
  return ops;
}

TextTable ops_table(const Json& comparison) {
  const std::vector<std::string> ops = notable_ops(comparison);
  TextTable table{{{"Op", "Calls"}}, "lr"};
  for (const std::string& op : ops) table.rows.push_back({op, ""});
  for (const Json* row : rows_that_ran(comparison.at("rows"))) {
    table.rows[0].insert(table.rows[0].end(), {text_at(*row, "label") + ": cycles", "bound by", "share of loss"});
    table.alignment += "rlr";
    std::map<std::string, OpTotal> totals = totals_by_op(*row);
    for (size_t i = 0; i < ops.size(); ++i) {
      const OpTotal& total = totals[ops[i]];
      const auto bound = std::ranges::max_element(total.bounded, {}, [](const auto& each) { return each.second; });
      if (total.calls > 0) table.rows[i + 1][1] = with_commas(total.calls);
      table.rows[i + 1].insert(
          table.rows[i + 1].end(),
          {total.cycles > 0 ? whole_text(total.cycles) : "-", bound == total.bounded.end() ? "-" : bound->first,
           total.share > 0 ? share_text(std::min(total.share, 1.0)) : "-"});
    }
  }
  return table;
}

std::vector<std::string> comparison_notes(const Json& comparison) {
  const Json& rows = comparison.at("rows");
  std::vector<std::string> notes;
  for (const Json* row : rows_that_ran(rows)) {
    if (run_verdict(*row) != "PASS*") continue;
    add_once(notes,
             "* Meets its threshold, but some elements are far out. A ULP is tiny where the exact value is near zero, "
             "so go by the relative error: the norm of the errors over that of the exact result.");
  }
  for (const Json& pair : comparison.at("pairs")) {
    const auto label = [&](size_t side) { return text_at(rows.at(pair.at("rows").at(side).get<size_t>()), "label"); };
    const Json& first = pair.at("first_op");
    const std::string ops = counted(pair.at("ops"), "op");
    notes.push_back(first.is_null()
                        ? fmt::format("{} and {} give the same bits in all {}.", label(0), label(1), ops)
                        : fmt::format("{} and {} differ in {} of {}, first in {} at line {}.", label(0), label(1),
                                      pair.at("differing").dump(), ops, text_at(first, "op"), first.at("line").dump()));
  }
  std::vector<std::string> remarks;
  std::map<std::string, std::vector<std::string>> labels;
  for (const Json* row : rows_that_ran(rows)) {
    std::vector<std::string> own = diagnostic_texts(*row);
    for (const Json& note : row->at("notes")) own.push_back(note);
    if (!text_at(*row, "problem").empty()) own.push_back(text_at(*row, "problem"));
    own.push_back(text_at(*row, "standing"));
    for (const std::string& remark : own) {
      add_once(remarks, remark);
      add_once(labels[remark], text_at(*row, "label"));
    }
  }
  for (const std::string& remark : remarks) notes.push_back(series_text(labels[remark]) + ": " + remark);
  return notes;
}

/// Bars for the first few of `ops`, side by side for the runs.
html::Html chart_by_op(const Json& comparison, html::Chart chart,
                       const std::function<double(const Json&, const OpTotal&)>& height) {
  constexpr size_t most_ops = 6;
  const std::vector<const Json*> rows = rows_that_ran(comparison.at("rows"));
  std::map<std::string, double> sums;
  for (const Json* row : rows) {
    for (const auto& [op, total] : totals_by_op(*row)) sums[op] += height(*row, total);
  }
  std::vector<std::string> ops = notable_ops(comparison);
  std::erase_if(ops, [&](const std::string& op) { return !(sums[op] > 0); });
  std::ranges::stable_sort(ops, std::greater(), [&](const std::string& op) { return sums[op]; });
  ops.resize(std::min(ops.size(), most_ops));
  for (const Json* row : rows) {
    html::Series series{text_at(*row, "label"), html::Series::Mark::bars, chart.series.size()};
    std::map<std::string, OpTotal> totals = totals_by_op(*row);
    for (size_t i = 0; i < ops.size(); ++i) {
      const double value = height(*row, totals[ops[i]]);
      series.points.push_back({static_cast<double>(i), value, ops[i] + ": " + short_number(value, 3)});
    }
    chart.series.push_back(series);
  }
  constexpr size_t longest_name = 18;
  for (std::string& op : ops) {
    op.erase(0, op.rfind('.') + 1);
    if (op.size() > longest_name) op.replace(longest_name - 2, std::string::npos, "..");
  }
  chart.x.ticks = html::category_ticks(ops);
  return html::draw(chart);
}

}  // namespace

std::map<std::string, OpTotal> totals_by_op(const Json& row) {
  std::map<std::string, OpTotal> totals;
  for (const Json& op : row.at("ops")) {
    OpTotal& total = totals[text_at(op, "op")];
    const double cycles = number_at(op, "cycles").value_or(0);
    total.calls += 1;
    total.cycles += cycles;
    total.share += number_at(op, "share").value_or(0);
    if (!text_at(op, "bound").empty()) total.bounded[text_at(op, "bound")] += cycles;
  }
  return totals;
}

std::vector<const Json*> rows_that_ran(const Json& rows) {
  std::vector<const Json*> ran;
  for (const Json& row : rows) {
    if (row.at("unavailable").is_null()) ran.push_back(&row);
  }
  return ran;
}

std::string comparison_text(const Json& comparison) {
  std::string text = comparison_title(comparison) + "\n\n";
  for (const Json& paragraph : comparison.at("conclusion")) text += hanging("", paragraph.get<std::string>(), 0);
  text += titled_table("Runs", runs_table(comparison)) + titled_table("By op", ops_table(comparison)) + '\n';
  for (const std::string& note : comparison_notes(comparison)) text += hanging("", note, 0);
  return text;
}

std::string comparison_markdown(const Json& comparison) {
  std::string text = "### " + markdown_text(comparison_title(comparison)) + '\n';
  for (const Json& paragraph : comparison.at("conclusion")) {
    text += '\n' + markdown_text(paragraph.get<std::string>()) + '\n';
  }
  text += markdown_table(runs_table(comparison)) + markdown_table(ops_table(comparison)) + '\n';
  for (const std::string& note : comparison_notes(comparison)) text += "- " + markdown_text(note) + '\n';
  return text;
}

std::string comparison_csv(const Json& comparison) {
  const std::vector<std::string> columns{"op",
                                         "board",
                                         "python",
                                         "ttnn",
                                         "passed",
                                         "pcc",
                                         "relative_error",
                                         "max_ulp",
                                         "nonfinite_mismatches",
                                         "cycles",
                                         "device_seconds",
                                         "unavailable"};
  std::string text = join(columns, ",") + '\n';
  for (const Json& row : comparison.at("rows")) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const std::string& key : columns) cells.push_back(csv_cell(row.value(key, Json())));
    text += join(cells, ",") + '\n';
  }
  return text;
}

std::string comparison_page(const Json& comparison) {
  using namespace html;
  Html conclusion;
  for (const Json& text : comparison.at("conclusion")) {
    const std::string whole = text;
    const size_t end = std::min(whole.find(". "), whole.size() - 1) + 1;
    conclusion += paragraph(element("b", whole.substr(0, end)) + whole.substr(end));
  }
  conclusion += note(
      "Times come from a model of the cores, the NoC and DRAM, which tends to be low. They leave out dispatch and the "
      "host's work between ops.");
  const auto microseconds = [](const Json& row, const OpTotal& total) {
    return total.cycles / chip(parse_arch(text_at(row, "arch"))).clock_ghz / 1e3;
  };
  const auto share = [](const Json& /*row*/, const OpTotal& total) { return 100 * std::clamp(total.share, 0.0, 1.0); };
  conclusion +=
      columns({chart_by_op(comparison, {"Where the accuracy is lost", Width::half, {}, {"% of the run's loss"}}, share),
               chart_by_op(comparison, {"Where the time goes", Width::half, {}, {"microseconds"}}, microseconds)});

  const TextTable runs = runs_table(comparison);
  std::vector<Row> rows;
  for (const std::vector<std::string>& cells : runs.rows) {
    Row& row = rows.emplace_back(cells.begin(), cells.end());
    if (cells.size() <= verdict_column) {
      row.back().span = runs.alignment.size() - 1;
    } else {
      row[verdict_column].content = verdict_badge(cells[verdict_column]);
    }
  }
  Html notes;
  for (const std::string& text : comparison_notes(comparison)) notes += note(text);
  return html::page(comparison_title(comparison), "",
                    section("Conclusion", "", conclusion) +
                        section("Every run", "", table(rows, runs.alignment) + notes) +
                        section("By op", "Loss that is spread thinly over a long run of ops is in no row.",
                                table(ops_table(comparison))));
}

}  // namespace sfpusim::program
