#include "report/html/accuracy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/names.hpp"
#include "report/diagnostic_lines.hpp"
#include "report/explain_report.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim::html {
namespace {

std::string bin_name(size_t bin) {
  if (bin + 1 == UlpHistogram().size()) return "more";
  return bin <= 10 ? short_number(ulp_bin_limit(bin)) : fmt::format("2^{}", bin - 1);
}

Axis input_axis(const ErrorProfile& profile) {
  return {profile.operand.empty() ? "element" : profile.operand, profile.logarithmic};
}

/// A line needs neighbours to join.
Series profile_series(const Run& run, double ErrorProfile::Sample::*field) {
  constexpr size_t few = 20;
  Series series{run.name, run.profile.samples.size() < few ? Series::Mark::dots : Series::Mark::line, run.color};
  for (const ErrorProfile::Sample& sample : run.profile.samples)
    series.points.push_back({sample.position, sample.*field});
  return series;
}

std::string rung_name(const Rung& rung) { return fmt::format("{} at {}", name(rung.kind), rung.site); }

}  // namespace

Html table(const TextTable& text) {
  std::vector<Row> rows;
  rows.reserve(text.rows.size());
  for (const auto& row : text.rows) rows.emplace_back(row.begin(), row.end());
  return table(rows, text.alignment);
}

Html verdict_badge(const std::string& text) {
  if (text == "PASS" || text == "FAIL") return verdict(text == "PASS");
  return text == "PASS*" ? element("span", text, "caution") : Html(text);
}

Chart histogram_chart(const std::vector<std::pair<std::string, UlpHistogram>>& histograms) {
  std::vector<std::string> names(3);
  for (const auto& [label, counts] : histograms) names.resize(std::max(names.size(), bins_used(counts)));
  for (size_t bin = 0; bin < names.size(); ++bin) names[bin] = bin_name(bin);
  Chart chart{"ULP histogram", Width::half, {"error, up to this many ULP"}, {"elements", true, {0.5}}};
  chart.x.ticks = category_ticks(names);
  for (const auto& [label, counts] : histograms) {
    const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), uint64_t{0}));
    Series series{label, Series::Mark::bars, chart.series.size()};
    for (size_t bin = 0; bin < names.size(); ++bin) {
      const auto count = static_cast<double>(counts[bin]);
      series.points.push_back({static_cast<double>(bin), count,
                               fmt::format("{} ({})", with_commas(counts[bin]), percentage(count / total))});
    }
    chart.series.push_back(series);
  }
  return chart;
}

Chart result_chart(const std::vector<Run>& runs) {
  if (runs.empty() || !runs[0].profile.sole_operand) return {};
  Chart chart{"Result against input", Width::half, input_axis(runs[0].profile), {"result"}};
  for (const Run& run : runs) chart.series.push_back(profile_series(run, &ErrorProfile::Sample::result));
  chart.series.push_back(
      {"golden", Series::Mark::reference, 0, profile_series(runs[0], &ErrorProfile::Sample::golden).points});
  return chart;
}

Chart error_chart(const std::vector<Run>& runs) {
  if (runs.empty()) return {};
  const bool by_input = !runs[0].profile.operand.empty();
  Chart chart{by_input ? "Largest error against input" : "Largest error along the result",
              Width::half,
              input_axis(runs[0].profile),
              {"ULP", true}};
  for (const Run& run : runs) {
    // A logarithmic axis has no place for an exact result, so the smallest errors lie on its floor.
    constexpr double least_drawn = 0.1;
    for (Point& point : chart.series.emplace_back(profile_series(run, &ErrorProfile::Sample::ulp)).points) {
      if (point.y < least_drawn) point.y = least_drawn;
    }
  }
  return chart;
}

Chart ladder_chart(const std::vector<Run>& runs, Measure measure) {
  const bool by_pcc = measure == Measure::pcc;
  Chart chart{by_pcc ? "PCC lost, step by step" : "Error gained, step by step",
              Width::half,
              {"steps that change the result"},
              {by_pcc ? "1 - PCC" : "mean relative error", true}};
  std::vector<std::string> names;
  for (const Run& run : runs) {
    if (!by_pcc && run.explanation.measure != measure) continue;
    Series line{run.name, Series::Mark::line, run.color};
    for (const Rung& rung : run.explanation.rungs) {
      line.points.push_back({static_cast<double>(line.points.size()), by_pcc ? 1 - rung.pcc : rung.loss,
                             fmt::format("{}: PCC {}", rung_name(rung), pcc_text(rung.pcc))});
    }
    constexpr size_t most_labelled = 3;
    if (const auto& causes = run.explanation.causes; !causes.empty() && runs.size() <= most_labelled) {
      line.points.at(causes[0].rungs.at(0)).label = name(causes[0].kind);
    }
    while (names.size() < line.points.size()) names.push_back(std::to_string(names.size() + 1));
    chart.series.push_back(line);
    chart.series.push_back({"", Series::Mark::dots, run.color, line.points});
  }
  chart.x.ticks = category_ticks(names);
  chart.x.cover = {-0.5, static_cast<double>(names.size()) - 0.5};
  for (const Run& run : runs) {
    const auto& checks = run.explanation.result.verdict.checks;
    const auto check = std::ranges::find(checks, "pcc", &CheckResult::name);
    if (by_pcc && check != checks.end()) chart.limits = {{1 - check->limit, fmt::format("PCC {}", check->limit)}};
  }
  return chart;
}

Html ladder_table(const Explanation& explanation) {
  constexpr size_t most_rungs = 100;
  std::vector<Row> rows{{"Step", "Kind", "Site", "Elements changed", "PCC after", "Share of the loss", ""}};
  for (const Rung& rung : explanation.rungs) {
    if (rows.size() > most_rungs) {
      rows.push_back({{fmt::format("and {} more", explanation.rungs.size() - most_rungs), rows[0].size()}});
      break;
    }
    rows.push_back({std::to_string(rows.size()), std::string(name(rung.kind)), code(rung.site),
                    with_commas(rung.elements), pcc_text(rung.pcc), share_text(rung.share), meter(rung.share)});
  }
  return table(rows, "rlwrrrl");
}

Html trust_list(Arch arch, const std::vector<Provenance>& provenance, const std::vector<Diagnostic>& diagnostics) {
  std::vector<Html> items;
  items.reserve(diagnostics.size() + 2);
  for (const std::string& line : diagnostic_lines(diagnostics)) items.push_back(alert(line));
  for (const auto& [label, line] : origin_lines(arch, provenance)) items.push_back(element("b", label) + " " + line);
  return list(items);
}

std::string case_text(const Case& resolved) {
  constexpr size_t longest_spec = 80;
  std::vector<std::string> parts;
  for (const Input& input : resolved.inputs) {
    const std::string spec = input.spec.size() > longest_spec ? input.spec.substr(0, longest_spec) + "..." : input.spec;
    parts.push_back(fmt::format("input {}{}", spec, input.shape ? " of shape " + to_string(*input.shape) : ""));
  }
  if (!resolved.settings.params.empty()) parts.push_back(params_text(resolved.settings.params));
  if (!resolved.golden.empty()) parts.push_back("golden " + resolved.golden);
  parts.push_back(fmt::format("seed {}", resolved.settings.seed));
  return join(parts, "; ");
}

}  // namespace sfpusim::html
