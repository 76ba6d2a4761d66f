#include "report/html/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "report/explain_report.hpp"
#include "report/html/chart.hpp"
#include "report/program/report.hpp"
#include "report/text.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim::program {
namespace {

using namespace html;

constexpr size_t most_rows = 8;
constexpr size_t most_ops_unfolded = 24;

std::string count_at(const Json& object, const char* key) {
  const std::optional<double> count = number_at(object, key);
  return count ? with_commas(std::llround(*count)) : "-";
}

Html headline_figures(const Json& document) {
  return figures({{"Verdict", verdict(document.at("passed"))},
                  {"Relative error", explainer::figure(number_from(document.at("relative_error")))},
                  {"PCC", explainer::pcc_figure(number_from(document.at("pcc")))},
                  {"Non-finite mismatches", count_at(document, "nonfinite_mismatches")},
                  {"Cycles", count_at(document, "cycles")}});
}

Html share_table(const std::vector<Json>& entries, const char* heading) {
  std::vector<Row> rows{{heading, "Share", "", "What happens"}};
  for (const Json& entry : entries) {
    const double share = number_from(entry.at("share"));
    if (rows.size() > most_rows) break;
    if (rows.size() > 1 && std::abs(share) < 0.001) continue;
    rows.push_back({element("b", cause_title(entry)), share < 0 ? "takes loss back" : share_text(std::min(share, 1.0)),
                    meter(std::clamp(share, 0.0, 1.0)), text_at(entry, "message")});
  }
  return rows.size() > 1 ? table(rows, "wrlw") : Html();
}

Html stage_table(const Json& document) {
  if (document.at("causes").empty()) return {};
  const Json& worst = document.at("causes")[0].at("index");
  std::vector<Json> stages;
  for (const Json& rung : document.at("rungs")) {
    if (!worst.is_null() && rung.at("index") == worst) stages.push_back(rung);
  }
  return stages.size() > 1 ? share_table(stages, "Stage") : Html();
}

Html op_table(const Json& document) {
  const Json& ops = document.at("ops");
  std::vector<Row> rows{{"", "Op", "Source", "Cycles", "Share", ""}};
  Series bars{.mark = Series::Mark::bars};
  std::vector<std::string> names;
  for (size_t i = 0; i < ops.size(); ++i) {
    const double share = number_at(ops[i], "share").value_or(0);
    names.push_back(std::to_string(i));
    rows.push_back({names.back(), code(text_at(ops[i], "op")), text_at(ops[i], "source"), count_at(ops[i], "cycles"),
                    share > 0 ? share_text(std::min(share, 1.0)) : "",
                    share > 0 ? meter(std::min(share, 1.0)) : Html()});
    bars.points.push_back(
        {static_cast<double>(i), 100 * std::clamp(share, 0.0, 1.0),
         fmt::format("{}, {}: {}", text_at(ops[i], "op"), text_at(ops[i], "source"), percent(share))});
  }
  if (ops.size() <= most_ops_unfolded) return table(rows, "rllrrl");
  return draw(Chart{.title = "The loss that each op adds",
                    .width = Width::full,
                    .x = {.label = "op", .ticks = category_ticks(names)},
                    .y = {.label = "share, %", .cover = {0}},
                    .series = {bars}}) +
         folded("Every op", table(rows, "rllrrl"));
}

Html error_map(const Json& document) {
  const Json& map = document.at("error_map");
  HeatMap heat{.title = "The largest error in each block of the result",
               .width = Width::full,
               .x = {.label = "column", .cover = {0, number_from(map.at("columns"))}},
               .y = {.label = "row", .cover = {0, number_from(map.at("rows"))}}};
  for (const Json& row : map.at("largest")) {
    std::ranges::transform(row, std::back_inserter(heat.rows.emplace_back()), number_from);
  }
  return draw(heat);
}

Html remedy_chart(const Json& document) {
  std::vector<Series> series{{"passes", Series::Mark::dots, 2}, {"fails", Series::Mark::dots, 1}};
  const auto add = [&](const Json& run, const std::string& change, const std::string& label) {
    const std::optional<double> cycles = number_at(run, "cycles");
    if (!cycles) return;
    series[run.at("passed") ? 0 : 1].points.push_back({*cycles, number_from(run.at("relative_error")), change, label});
  };
  add(document, "as it is", "as it is");
  size_t number = 0;
  for (const Json& remedy : document.at("remedies")) {
    if (remedy.at("helps")) add(remedy, text_at(remedy, "change"), std::to_string(++number));
  }
  return draw(Chart{.title = "Error against cycles",
                    .width = Width::full,
                    .x = {.label = "cycles"},
                    .y = {.label = "relative error", .logarithmic = true},
                    .series = series});
}

Html remedy_table(const Json& document) {
  const std::vector<std::vector<std::string>> texts = remedy_rows(document);
  if (texts.size() <= 2) return {};
  std::vector<Html> pastes(2);
  for (const Json& remedy : document.at("remedies")) {
    if (!remedy.at("helps")) continue;
    Html& lines = pastes.emplace_back();
    for (const Json& line : remedy.at("paste")) lines += note(code(line.get<std::string>()));
  }
  std::vector<Row> rows{{"", "Change", "Relative error", "PCC", "Cycles", "Verdict"}};
  for (size_t i = 1; i < texts.size(); ++i) {
    rows.push_back({i > 1 ? std::to_string(i - 1) : "", Html(texts[i][0]) + pastes[i], texts[i][1], texts[i][2],
                    texts[i][3], verdict(texts[i][4] == "pass")});
  }
  return table(rows, "rwrrrl") + remedy_chart(document);
}

}  // namespace

std::string page(const Json& document) {
  std::vector<Html> notes;
  for (const Json& each : document.at("notes")) notes.emplace_back(each.get<std::string>());
  std::vector<Html> trust{"Device: " + text_at(document, "standing")};
  for (const std::string& line : diagnostic_texts(document)) trust.push_back(alert(line));
  const std::string problem = text_at(document, "problem");
  const std::string against =
      document.at("golden") == "reference" ? "the program's reference" : "the exact result of its ops";

  Html body = headline_figures(document);
  if (!problem.empty()) body += paragraph(alert(problem));
  body +=
      section("Why", text_at(document, "measure_reason"), share_table(document.at("causes"), "Cause") + list(notes));
  body += section("What would help", text_at(document, "advice"), remedy_table(document));
  body += section("Inside the worst op", "Its stages, in order.", stage_table(document));
  body += section(
      "The ops in order",
      "A share is what the op adds to the loss of the result. A run of ops that was not divided shares its own evenly.",
      op_table(document));
  body += section("Where the error is", "Rows are all dimensions but the last. A blank holds a wrong NaN or infinity.",
                  error_map(document));
  body += section("What ran", "", list(trust));
  return html::page(title(document), fmt::format("The result at {}, against {}", text_at(document, "site"), against),
                    body);
}

}  // namespace sfpusim::program
