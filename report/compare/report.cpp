// A comparison as text, Markdown, CSV and JSON.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/compare/report.hpp"
#include "report/compare/tables.hpp"
#include "report/explain_report.hpp"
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
                                 "unavailable"};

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

/// GitHub also makes links of "@name", "#1", "www." and "scheme://", and emoji of ":name:".
std::string markdown_text(std::string_view text) {
  constexpr std::string_view active = "\\`*_[]<>|&~$!@#";
  std::string safe;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_link = (text[i] == ':' && i + 1 < text.size() && text[i + 1] != ' ') ||
                             (text[i] == '.' && text.substr(0, i).ends_with("www"));
    if (starts_link || active.find(text[i]) != std::string_view::npos) safe += '\\';
    safe += static_cast<unsigned char>(text[i]) < ' ' ? ' ' : text[i];
  }
  return safe;
}

std::string markdown_table(const TextTable& table) {
  if (table.rows.size() < 2) return {};
  std::string text = "\n";
  for (std::vector<std::string> cells : table.rows) {
    // The reason for a row that cannot run goes in the last column, which is for prose.
    cells.insert(cells.end() - 1, table.alignment.size() - cells.size(), "-");
    const bool heading = text.size() == 1;
    for (const std::string& cell : cells) text += "| " + markdown_text(cell) + ' ';
    text += "|\n";
    if (!heading) continue;
    for (const char align : table.alignment) text += align == 'r' ? "|---:" : "|---";
    text += "|\n";
  }
  return text;
}

/// A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe comes first.
std::string csv_text(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  const bool formula = start != std::string_view::npos && std::string_view("=+-@\t\r\n").find(text[start]) != text.npos;
  std::string cell = formula ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

Json row_json(const CompareRow& row) {
  const Result& result = row.explanation.result;
  const std::vector<Cause>& causes = row.explanation.causes;
  const bool ran = row.unavailable.empty();
  Json json = ran ? explain_json(row.explanation) : Json::object();
  json.erase("remedies");
  for (const CompareAxis axis : compare_axes) {
    json.emplace(axis == CompareAxis::chip ? "arch" : std::string(name(axis)), axis_value(row, axis));
  }
  json["unavailable"] = ran ? Json() : Json(row.unavailable);
  if (!causes.empty()) {
    json["cause"] = name(causes[0].kind);
    json["cause_site"] = causes[0].site;
    json["cause_share"] = json_number(causes[0].share);
  }
  for (const char* key : csv_columns) json.emplace(key, nullptr);
  if (!ran) return json;
  json["histogram"] = histogram_json(row.profile.histogram);
  json["specials"] = points_json(row.specials, input_dtypes(result.resolved), result.output_dtype);
  return json;
}

std::string csv_row(const Json& row) {
  std::vector<std::string> cells;
  cells.reserve(csv_columns.size());
  for (const char* key : csv_columns) {
    const Json& value = row.at(key);
    cells.push_back(value.is_string() ? csv_text(value.get<std::string>()) : value.is_null() ? "" : value.dump());
  }
  return join(cells, ",") + '\n';
}

}  // namespace

std::string compare_text(const Comparison& comparison) {
  std::string text = compare_headline(comparison) + "\n\n" + rows_text(row_table(comparison)) + '\n';
  for (const std::string& finding : compare_findings(comparison)) text += hanging("", finding, 0);
  text += titled_table("Differences", pair_table(comparison)) + '\n';
  for (const std::string& note : compare_notes(comparison)) text += hanging("", note, 0);
  return text;
}

std::string compare_markdown(const Comparison& comparison) {
  std::string text = "### " + markdown_text(compare_headline(comparison)) + '\n';
  for (const std::string& finding : compare_findings(comparison)) text += '\n' + markdown_text(finding) + '\n';
  text += markdown_table(row_table(comparison)) + markdown_table(pair_table(comparison)) + '\n';
  for (const std::string& note : compare_notes(comparison)) text += "- " + markdown_text(note) + '\n';
  return text;
}

std::string compare_csv(const Comparison& comparison) {
  std::string text = join(std::vector<std::string>(csv_columns.begin(), csv_columns.end()), ",") + '\n';
  for (const CompareRow& row : comparison.rows) text += csv_row(row_json(row));
  return text;
}

Json compare_json(const Comparison& comparison) {
  Json json{{"rows", Json::array()}, {"pairs", Json::array()}};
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
