#include "report/program/diff.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/compare/axes.hpp"
#include "report/junit.hpp"
#include "report/markup.hpp"
#include "report/program/report.hpp"
#include "report/text.hpp"

namespace sfpusim::program {
namespace {

bool has_changed(const Json& row) { return row.at("status") != "same" && row.at("status") != "skipped"; }

std::string installation_text(const Json& side) {
  const std::string compiler = text_at(side, "compiler");
  return fmt::format("ttnn {} in {}{}", text_at(side, "ttnn"), text_at(side, "python"),
                     compiler.empty() ? "" : ", with " + compiler);
}

/// "0.5 -> 1", or one figure if it is the same.
std::string before_and_after(const Json& row, const char* key) {
  const auto figure = [&](const char* side) {
    const std::optional<double> value = number_at(row.at(side), key);
    return !value ? "-" : key == std::string_view("max_ulp") ? short_number(*value) : with_commas(std::llround(*value));
  };
  return figure("old") == figure("new") ? figure("new") : figure("old") + " -> " + figure("new");
}

std::string detail_text(const Json& row) {
  for (const char* side : {"new", "old"}) {
    if (row.at(side).contains("error")) return fmt::format("{}: {}", side, text_at(row[side], "error"));
  }
  const Json& example = row.at("example");
  return example.is_null() ? ""
                           : fmt::format("at {}: {} -> {}", text_at(example, "operands"), text_at(example, "old"),
                                         text_at(example, "new"));
}

TextTable change_table(const Json& document) {
  TextTable table{{{"Op", "Chip", "Dtype", "Change", "Results that differ", "Max ULP", "Non-finite mismatches",
                    "Cycles", "For example"}},
                  "llllrrrrw"};
  for (const Json& row : document.at("rows")) {
    if (!has_changed(row)) continue;
    const std::optional<double> differing = number_at(row, "differing");
    table.rows.push_back({text_at(row, "op"), text_at(row, "arch"), text_at(row, "dtype"), text_at(row, "status"),
                          differing ? with_commas(std::llround(*differing)) : "-", before_and_after(row, "max_ulp"),
                          before_and_after(row, "nonfinite_mismatches"), before_and_after(row, "cycles"),
                          detail_text(row)});
  }
  return table;
}

std::string diff_summary(const Json& document) {
  std::map<std::string, std::vector<std::string>> ops;
  std::vector<std::string> compared;
  for (const Json& row : document.at("rows")) {
    add_once(ops[text_at(row, "status")], text_at(row, "op"));
    if (row.at("status") != "skipped") add_once(compared, text_at(row, "op"));
  }
  for (const std::string& op : ops["bits"]) std::erase(ops["cycles"], op);
  std::string text = counted(compared.size(), "op") + " compared.";
  for (const auto& [status, opening] : {std::pair{"bits", "The bits changed in"},
                                        {"cycles", "Only the cycles changed in"},
                                        {"lost", "The new one cannot run"},
                                        {"gained", "Only the new one runs"}}) {
    if (!ops[status].empty()) text += fmt::format(" {} {}.", opening, series_text(ops[status]));
  }
  return text + (ops["bits"].empty() && ops["cycles"].empty() && ops["lost"].empty() ? " None changed." : "");
}

std::vector<std::string> diff_notes(const Json& document) {
  std::vector<std::string> notes{"Old: " + installation_text(document.at("old")),
                                 "New: " + installation_text(document.at("new")),
                                 fmt::format("Each op ran on {} inputs.", with_commas(document.at("inputs")))};
  std::map<std::string, std::vector<std::string>> skipped;
  for (const Json& row : document.at("rows")) {
    if (row.at("status") == "skipped") add_once(skipped[text_at(row, "dtype")], text_at(row, "op"));
  }
  for (const auto& [dtype, ops] : skipped) notes.push_back(fmt::format("Neither ran, on {}: {}.", dtype, join(ops)));
  return notes;
}

}  // namespace

std::string diff_text(const Json& document) {
  std::string text = hanging("", diff_summary(document), 0) + titled_table("Changes", change_table(document)) + '\n';
  for (const std::string& note : diff_notes(document)) text += hanging("", note, 0);
  return text;
}

std::string diff_markdown(const Json& document) {
  std::string text = "### Element-wise ops, before and after\n\n" + markdown_text(diff_summary(document)) + '\n' +
                     markdown_table(change_table(document)) + '\n';
  for (const std::string& note : diff_notes(document)) text += "- " + markdown_text(note) + '\n';
  return text;
}

std::string diff_junit(const Json& document) {
  using enum JunitCase::Outcome;
  std::vector<JunitCase> cases;
  for (const Json& row : document.at("rows")) {
    const std::string status = text_at(row, "status");
    const std::string figures = fmt::format("{} results differ; max ULP {}; cycles {}",
                                            with_commas(std::llround(number_at(row, "differing").value_or(0))),
                                            before_and_after(row, "max_ulp"), before_and_after(row, "cycles"));
    cases.push_back({.group = text_at(row, "arch") + "." + text_at(row, "dtype"),
                     .name = text_at(row, "op"),
                     .outcome = status == "skipped" ? skipped
                                : row.at("passed")  ? passed
                                                    : failure,
                     .type = status,
                     .message = row.at("differing").is_null() ? detail_text(row) : figures,
                     .details = detail_text(row)});
  }
  return junit_text(cases);
}

}  // namespace sfpusim::program
