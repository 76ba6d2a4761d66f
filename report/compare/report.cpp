// A comparison as text, Markdown, CSV and JSON.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/compare/conclusion.hpp"
#include "report/compare/report.hpp"
#include "report/compare/tables.hpp"
#include "report/explain_report.hpp"
#include "report/markup.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

/// Every row of the JSON has these keys too.
constexpr std::array csv_columns{"op",
                                 "arch",
                                 "release",
                                 "dtype",
                                 "fidelity",
                                 "passed",
                                 "pcc",
                                 "max_atol",
                                 "max_rtol",
                                 "max_ulp",
                                 "nonfinite_mismatches",
                                 "cycles_per_tile",
                                 "device_seconds",
                                 "cause",
                                 "cause_site",
                                 "cause_share",
                                 "unavailable",
                                 "relative_error",
                                 "threshold",
                                 "kernel"};

/// The reason in a row that cannot run would widen its column, so it is added after the columns are laid out.
std::string rows_text(TextTable table) {
  std::vector<std::string> reasons(table.rows.size());
  for (size_t i = 0; i < table.rows.size(); ++i) {
    if (table.rows[i].size() < table.rows[0].size()) reasons[i] = std::exchange(table.rows[i].back(), "-");
    for (std::string& cell : table.rows[i]) std::ranges::replace(cell, '\n', ' ');
  }
  const std::string lines = table_text(table.rows, table.alignment);
  std::string text;
  size_t start = 0;
  for (const std::string& reason : reasons) {
    const size_t end = lines.find('\n', start) + 1;
    const std::string line = lines.substr(start, end - start);
    text += reason.empty() ? line : line.substr(0, line.rfind('-')) + reason + '\n';
    start = end;
  }
  return text;
}

Json row_json(const CompareRow& row) {
  const Result& result = row.explanation.result;
  const std::vector<Cause>& causes = row.explanation.causes;
  const bool ran = row.unavailable.empty();
  Json json = ran ? explain_json(row.explanation) : Json::object();
  json.erase("remedies");
  for (const CompareAxis axis : {"op", "release", "dtype", "fidelity", "chip"}) {
    json.emplace(axis == "chip" ? "arch" : axis, axis_value(row, axis));
  }
  json["choices"] = Json::object();
  for (const CompareRow::Choice& choice : row.choices) json["choices"][choice.list] = choice.value;
  json["unavailable"] = ran ? Json() : Json(row.unavailable);
  if (!causes.empty()) {
    json["cause"] = name(causes[0].kind);
    json["cause_site"] = causes[0].site;
    json["cause_share"] = json_number(causes[0].share);
  }
  for (const char* key : csv_columns) json.emplace(key, nullptr);
  if (!ran) return json;
  if (result.verdict.metrics) json["relative_error"] = json_number(row.relative_error);
  json["threshold"] = result.verdict.checks.empty() ? Json() : Json(threshold_text(result.verdict.checks));
  json["kernel"] = kernel_version(row);
  json["histogram"] = histogram_json(row.profile.histogram);
  json["specials"] = points_json(row.specials, input_dtypes(result.resolved), result.output_dtype);
  return json;
}

std::string csv_row(const Json& row) {
  std::vector<std::string> cells;
  cells.reserve(csv_columns.size());
  for (const char* key : csv_columns) cells.push_back(csv_cell(row.at(key)));
  for (const Json& value : row.at("choices")) {
    const auto text = value.get<std::string>();
    cells.push_back(Json::accept(text) && Json::parse(text).is_number() ? text : csv_text(text));
  }
  return join(cells, ",") + '\n';
}

/// The summary, what decides the verdicts, then a paragraph for each op.
std::vector<std::string> conclusion_paragraphs(const Comparison& comparison) {
  const Conclusion conclusion = conclude(comparison);
  std::vector<std::string> paragraphs = compare_findings(comparison);
  if (conclusion.ops.size() > 1 && !conclusion.summary.empty()) paragraphs.push_back(join(conclusion.summary, " "));
  for (const OpConclusion& op : conclusion.ops) {
    std::vector<std::string> sentences{op.accuracy, op.speed, op.caveat};
    std::erase(sentences, "");
    if (!sentences.empty()) paragraphs.push_back(op.op + ": " + join(sentences, " "));
  }
  return paragraphs;
}

}  // namespace

std::string compare_text(const Comparison& comparison) {
  std::string text = compare_headline(comparison) + "\n\n";
  for (const std::string& paragraph : conclusion_paragraphs(comparison)) text += hanging("", paragraph, 0) + '\n';
  text += rows_text(row_table(comparison));
  for (const std::string& footnote : row_footnotes(comparison)) text += hanging("", footnote, 0);
  text += titled_table("Differences", pair_table(comparison)) + '\n';
  for (const std::string& note : compare_notes(comparison)) text += hanging("", note, 0);
  return text;
}

std::string compare_markdown(const Comparison& comparison) {
  std::string text = "### " + markdown_text(compare_headline(comparison)) + '\n';
  for (const std::string& finding : conclusion_paragraphs(comparison)) text += '\n' + markdown_text(finding) + '\n';
  text += markdown_table(row_table(comparison));
  for (const std::string& footnote : row_footnotes(comparison)) text += '\n' + markdown_text(footnote) + '\n';
  text += markdown_table(pair_table(comparison)) + '\n';
  for (const std::string& note : compare_notes(comparison)) text += "- " + markdown_text(note) + '\n';
  return text;
}

std::string compare_csv(const Comparison& comparison) {
  std::vector<std::string> columns(csv_columns.begin(), csv_columns.end());
  for (const CompareRow::Choice& choice : comparison.rows[0].choices) columns.push_back(csv_text(choice.list));
  std::string text = join(columns, ",") + '\n';
  for (const CompareRow& row : comparison.rows) text += csv_row(row_json(row));
  return text;
}

Json compare_json(const Comparison& comparison) {
  Json json{{"conclusion", conclusion_paragraphs(comparison)}, {"rows", Json::array()}, {"pairs", Json::array()}};
  for (const CompareRow& row : comparison.rows) json["rows"].push_back(row_json(row));
  for (const ComparePair& pair : comparison.pairs) {
    json["pairs"].push_back(
        {{"rows", {pair.first, pair.second}},
         {"elements", comparison.rows[pair.first].explanation.result.output.size()},
         {"differing", pair.differing},
         {"first_parting", pair.differing > 0 ? Json::array({pair.first_site, pair.second_site}) : Json()}});
  }
  return json;
}

}  // namespace sfpusim
