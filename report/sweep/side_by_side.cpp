#include "report/sweep/side_by_side.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/diagnostic_lines.hpp"
#include "report/html/accuracy.hpp"
#include "report/run_report.hpp"
#include "report/sweep/input_axis.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/tables.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

constexpr std::string_view best_mark = "best trade-off";

std::string contest_headline(const std::vector<SweptKernel>& kernels) {
  const Sweep& first = kernels[0].sweep;
  return fmt::format("{} on {}, {}, {}", counted(kernels.size(), "kernel"), name(first.subject.arch),
                     name(first.subject.operands[0].dtype), counted(first.tally.total().inputs(), "input"));
}

uint64_t fault_count(const Tally& tally) {
  uint64_t count = 0;
  for (const Outcome outcome : fault_outcomes) count += tally.count(outcome);
  return count;
}

TextTable contest_table(const std::vector<SweptKernel>& kernels, bool weighted) {
  const char* mean = weighted ? "Mean of all" : "Mean ULP";
  TextTable table{{{"Kernel", "Max ULP", mean, "Within 0.5", "Wrong", "Cycles", ""}}, "lrrrrrl"};
  for (const SweptKernel& each : kernels) {
    if (weighted && !each.weighted) continue;
    const Tally tally = weighted ? each.weighted->tally : each.sweep.tally.total();
    const double cycles = each.sweep.subject.cycles_per_tile;
    std::string remark(each.best && weighted == each.weighted.has_value() ? best_mark : "");
    if (!weighted && sweep_failure(each.sweep)) remark += remark.empty() ? "FAIL" : ", FAIL";
    table.rows.push_back({each.label, short_number(weighted ? tally.max_ulp : max_ulp_with_zeroed(each.sweep)),
                          short_number(weighted ? each.weighted->mean_ulp : tally.mean_ulp()),
                          percentage(tally.correctly_rounded_fraction()), with_commas(fault_count(tally)),
                          cycles > 0 ? with_commas(static_cast<size_t>(cycles)) : "-", remark});
  }
  return table;
}

std::string weighted_text(const std::vector<SweptKernel>& kernels) {
  if (!kernels[0].weighted) return {};
  std::string text = titled_table("Weighted by the tensor", contest_table(kernels, true));
  for (const std::string& warning : kernels[0].weighted->warnings) text += hanging("Warning", warning, 9);
  return text;
}

/// What was swept, once if it is the same for all.
std::vector<std::string> contest_scopes(const std::vector<SweptKernel>& kernels) {
  const auto scope = [](const SweptKernel& each) { return sweep_scope(each.sweep.subject); };
  if (std::ranges::count(kernels, scope(kernels[0]), scope) == std::ssize(kernels)) {
    return {"Swept " + scope(kernels[0]) + "."};
  }
  std::vector<std::string> lines;
  lines.reserve(kernels.size());
  for (const SweptKernel& each : kernels) lines.push_back(fmt::format("{}: swept {}.", each.label, scope(each)));
  return lines;
}

template <class T>
std::vector<T> gathered(const std::vector<SweptKernel>& kernels, std::vector<T> SweepSubject::*member) {
  std::vector<T> all;
  for (const SweptKernel& each : kernels) std::ranges::copy(each.sweep.subject.*member, std::back_inserter(all));
  return all;
}

html::Html errors_overlaid(const std::vector<SweptKernel>& kernels) {
  const InputAxis input(kernels[0].sweep);
  const auto large = [](const SweptKernel& each) { return each.sweep.tally.total().max_ulp > 20; };
  const bool logarithmic = std::ranges::any_of(kernels, large);
  html::Chart chart{"", html::Width::full, input.axis(), {"ULP", logarithmic, {0}}, {}, {{0.5, "correctly rounded"}}};
  for (const SweptKernel& each : kernels) {
    chart.series.push_back(
        {each.label, html::Series::Mark::line, chart.series.size(), input.largest_errors(each.sweep, logarithmic)});
  }
  return draw(chart);
}

html::Html errors_against_cycles(const std::vector<SweptKernel>& kernels) {
  using html::Series;
  html::Chart chart{"",
                    html::Width::full,
                    {"cycles per tile", false, {0}},
                    {kernels[0].weighted ? "mean ULP on the tensor" : "max ULP", true}};
  Series frontier{"best trade-offs", Series::Mark::reference};
  for (size_t i = 0; i < kernels.size(); ++i) {
    const SweptKernel& each = kernels[i];
    if (each.sweep.subject.cycles_per_tile == 0) continue;
    const html::Point point{each.sweep.subject.cycles_per_tile, std::max(each.error(), 0.01), each.label,
                            each.best ? std::string(best_mark) : ""};
    chart.series.push_back({each.label, Series::Mark::dots, i, {point}});
    if (each.best) frontier.points.push_back({point.x, point.y});
  }
  std::ranges::sort(frontier.points, {}, &html::Point::x);
  if (frontier.points.size() > 1) chart.series.push_back(std::move(frontier));
  return draw(chart);
}

}  // namespace

std::string side_by_side_text(const std::vector<SweptKernel>& kernels) {
  if (kernels.size() == 1) return sweep_text(kernels[0].sweep) + weighted_text(kernels);
  std::string text = contest_headline(kernels) + '\n';
  for (const std::string& scope : contest_scopes(kernels)) text += hanging("", scope, 0);
  text += titled_table("Every input", contest_table(kernels, false));
  text += weighted_text(kernels);
  text += '\n' + origin_text(kernels[0].sweep.subject.arch, gathered(kernels, &SweepSubject::provenance));
  for (const std::string& line : diagnostic_lines(gathered(kernels, &SweepSubject::diagnostics))) text += line + '\n';
  return text;
}

Json side_by_side_json(const std::vector<SweptKernel>& kernels) {
  Json rows = Json::array();
  for (const SweptKernel& each : kernels) {
    Json row = sweep_json(each.sweep);
    row["label"] = each.label;
    row["best_trade_off"] = each.best;
    row["weighted"] = nullptr;
    if (const auto& weighted = each.weighted) {
      row["weighted"] = {{"inputs", weighted->tally.inputs()},
                         {"wrong", fault_count(weighted->tally)},
                         {"warnings", weighted->warnings},
                         {"max_ulp", json_number(weighted->tally.max_ulp)},
                         {"mean_ulp", json_number(weighted->mean_ulp)},
                         {"correctly_rounded_fraction", json_number(weighted->tally.correctly_rounded_fraction())}};
    }
    rows.push_back(std::move(row));
  }
  if (rows.size() == 1) return rows[0];
  const bool passed =
      std::ranges::none_of(kernels, [](const auto& each) { return sweep_failure(each.sweep).has_value(); });
  return {{"passed", passed}, {"sweeps", std::move(rows)}};
}

std::string side_by_side_html(const std::vector<SweptKernel>& kernels) {
  using namespace html;
  const std::vector<std::string> scopes = contest_scopes(kernels);
  Html body = section("Every input", "", list({scopes.begin(), scopes.end()}) + table(contest_table(kernels, false)));
  if (const auto& weighted = kernels[0].weighted) {
    body += section("Weighted by the tensor", join(weighted->warnings, " "), table(contest_table(kernels, true)));
  }
  body += section("Error against input", "", errors_overlaid(kernels));
  body += section("Accuracy against cycles", "Lower left is better.", errors_against_cycles(kernels));
  body += section("What ran", "",
                  trust_list(kernels[0].sweep.subject.arch, gathered(kernels, &SweepSubject::provenance),
                             gathered(kernels, &SweepSubject::diagnostics)));
  return page(contest_headline(kernels), "Sweeps side by side", body);
}

}  // namespace sfpusim
