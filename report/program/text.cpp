#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/explain_report.hpp"
#include "report/program/report.hpp"
#include "report/text.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim::program {
namespace {

using explainer::figure;

constexpr size_t label_width = 10;
constexpr size_t most_results = 8;
constexpr size_t most_diagnostics = 12;
constexpr size_t most_causes = 4;
constexpr size_t most_pastes = 3;
constexpr double least_share = 0.05;

std::string result_text(const Json& result, bool program_failed) {
  const bool passed = result.at("passed");
  std::vector<std::string> reasons;
  for (const Json& check : result.at("checks")) {
    if (passed || !check.at("passed")) reasons.push_back(check.at("message"));
  }
  const bool own = result.at("golden") == "reference";
  const char* label = !passed ? "FAIL" : !result.at("judged") ? "-" : program_failed ? "" : "PASS";
  std::string outcome = fmt::format(" ({})", passed && !result.at("judged") ? "not fully judged" : join(reasons, "; "));
  if (*label == '\0') outcome.clear();  // It is the program's own check that failed.
  return hanging(label,
                 fmt::format("{}: relative error {}, PCC {}{}, against {}", text_at(result, "site"),
                             figure(number_from(result.at("relative_error"))),
                             explainer::pcc_figure(number_from(result.at("pcc"))), outcome,
                             own ? "the program's reference" : "the exact result of its ops"),
                 6);
}

/// Of many results, those that fail and the one that is explained.
std::string verdict_text(const Json& document) {
  const bool failed = document.at("exit_status") != 0;
  const std::string problem = text_at(document, "problem");
  std::string lines = problem.empty() ? "" : hanging(failed ? "FAIL" : "", problem, failed ? 6 : 0);
  for (const Json& error : document.at("errors")) {
    if (!failed) lines += hanging("FAIL", error.get<std::string>(), 6);
  }
  const Json& results = document.at("results");
  size_t shown = 0;
  for (size_t i = 0; i < results.size(); ++i) {
    const bool room = results.size() <= most_results || (!results[i].at("passed") && shown < most_results);
    if (!room && document.at("result") != i) continue;
    lines += result_text(results[i], failed);
    ++shown;
  }
  if (shown == results.size()) return lines;
  const auto failing = std::ranges::count_if(results, [](const Json& result) { return !result.at("passed"); });
  return lines + hanging("", fmt::format("{} in all, of which {} fail", counted(results.size(), "result"), failing), 6);
}

std::string causes_text(const Json& document) {
  const Json& causes = document.at("causes");
  if (causes.empty()) return document.at("judged") ? "\nNothing is lost, so there is nothing to explain.\n" : "";
  std::string lines = document.at("passed") ? "\nWhere the error comes from" : "\nWhy";
  lines += document.at("results").size() > 1 ? fmt::format(", at {}\n", text_at(document, "site")) : "\n";
  size_t shown = 0;
  double rest = 1;
  for (; shown < std::min(causes.size(), most_causes); ++shown) {
    const double share = number_from(causes[shown].at("share"));
    if (shown > 0 && share < least_share) break;
    lines += fmt::format("  {:>8}  {}\n", share_text(share), cause_title(causes[shown]));
    lines += hanging("", text_at(causes[shown], "message"), 12);
    rest -= share;
  }
  if (shown == causes.size()) return lines;
  return lines + fmt::format("  {:>8}  {}\n", share_text(rest), counted(causes.size() - shown, "smaller cause"));
}

/// A change's name is not enough to make it: a new compute config must repeat the op's own defaults.
std::string pastes_text(const Json& document) {
  std::string lines;
  size_t shown = 0;
  for (const Json& remedy : document.at("remedies")) {
    if (!remedy.at("passed") || !remedy.at("helps") || remedy.at("paste").empty() || shown++ >= most_pastes) continue;
    if (remedy.at("change") != document.at("cheapest_remedy"))
      lines += hanging("", fmt::format("For {}:", text_at(remedy, "change")), 2);
    for (const Json& line : remedy.at("paste")) lines += fmt::format("    {}\n", line.get<std::string>());
  }
  return lines;
}

std::string remedies_text(const Json& document) {
  if (document.at("remedies").empty()) return {};
  std::vector<std::string> idle;
  for (const Json& remedy : document.at("remedies")) {
    if (!remedy.at("helps")) idle.push_back(remedy.at("change"));
  }
  std::string lines = document.at("passed") ? "\nWhat would bring it nearer\n" : "\nWhat would help\n";
  if (const auto rows = remedy_rows(document); rows.size() > 2) lines += table_text(rows, "lrrrl", 2);
  if (!idle.empty()) lines += hanging("  No better: ", join(idle, "; ") + ".", 13);
  if (const std::string advice = text_at(document, "advice"); !advice.empty()) lines += hanging("", advice, 2);
  return lines + pastes_text(document);
}

std::string details_text(const Json& document) {
  std::string lines;
  if (const auto cycles = number_at(document, "cycles")) {
    lines += hanging("Cost", counted(std::llround(*cycles), "cycle"), label_width);
  }
  lines += hanging("Device", text_at(document, "standing"), label_width);
  for (const Json& warning : document.value("warnings", Json::array())) {
    lines += hanging("Warning", warning.get<std::string>(), label_width);
  }
  for (const std::string& line : diagnostic_texts(document)) lines += line + "\n";
  return lines;
}

}  // namespace

std::string text_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return {};
  return found->is_string() ? found->get<std::string>() : found->dump();
}

std::optional<double> number_at(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::nullopt : std::optional(number_from(*found));
}

std::string title(const Json& document) {
  const std::string board = text_at(document, "board");
  const std::string version = text_at(document, "ttnn");
  return fmt::format("{}{}{}, {}", text_at(document, "op"), board.empty() ? "" : " on " + board,
                     version.empty() ? "" : ", ttnn " + version, counted(document.at("ops").size(), "op"));
}

std::string cause_title(const Json& cause) {
  const std::string kind = text_at(cause, "kind");
  const std::string kernel = text_at(cause, "kernel_source");
  return (kind == "op" ? "" : kind + " in ") + text_at(cause, "site") + (kernel.empty() ? "" : ", at " + kernel);
}

std::vector<std::vector<std::string>> remedy_rows(const Json& document) {
  const double own = number_at(document, "cycles").value_or(0);
  std::vector<std::vector<std::string>> rows{{"", "relative error", "PCC", own > 0 ? "cycles" : "", ""}};
  const auto add = [&](const std::string& change, const Json& run) {
    const std::optional<double> cycles = number_at(run, "cycles");
    std::string cost;
    if (cycles && own > 0) {
      cost = &run == &document ? with_commas(std::llround(own)) : fmt::format("{:+.1f}%", 100 * (*cycles / own - 1));
    }
    rows.push_back({change, figure(number_from(run.at("relative_error"))),
                    explainer::pcc_figure(number_from(run.at("pcc"))), cost, run.at("passed") ? "pass" : "fail"});
  };
  add("as it is", document);
  for (const Json& remedy : document.at("remedies")) {
    if (remedy.at("helps")) add(remedy.at("change"), remedy);
  }
  return rows;
}

std::vector<std::string> diagnostic_texts(const Json& document) {
  const Json& all = document.at("diagnostics");
  std::vector<std::string> lines;
  for (size_t i = 0; i < std::min(all.size(), most_diagnostics); ++i) lines.push_back(text_at(all[i], "text"));
  if (all.size() > lines.size()) lines.push_back(fmt::format("--json has {} more.", all.size() - lines.size()));
  return lines;
}

std::string text(const Json& document) {
  std::string lines = title(document) + "\n" + verdict_text(document);
  if (document.contains("causes")) lines += causes_text(document);
  for (const Json& note : document.at("notes")) lines += "\n" + hanging("", note.get<std::string>(), 0);
  if (document.contains("remedies")) lines += remedies_text(document);
  return lines + "\n" + details_text(document);
}

}  // namespace sfpusim::program
