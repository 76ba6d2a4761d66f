#include "report/run_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "report/diagnostic_lines.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

constexpr size_t label_width = 10;

std::string dtypes_text(const Result& result) {
  std::vector<std::string> names;
  for (const Input& input : result.resolved.inputs) {
    const std::string text(name(input.dtype.value_or(result.output_dtype)));
    if (std::count(names.begin(), names.end(), text) == 0) names.push_back(text);
  }
  const std::string output(name(result.output_dtype));
  return names.empty() || names == std::vector{output} ? output : join(names, " and ") + " to " + output;
}

/// Six decimals, as tt-metal's reports are usually quoted, unless that would hide or swamp the figure.
std::string delta_text(double value) {
  if (!std::isfinite(value)) return number_text(value);
  return value != 0 && (value < 1e-3 || value >= 1e9) ? fmt::format("{:.6e}", value) : fmt::format("{:.6f}", value);
}

Json metrics_json(const std::optional<Metrics>& metrics) {
  const Metrics m = metrics.value_or(Metrics{});
  Json json{{"pcc", json_number(m.pcc)},
            {"max_atol", json_number(m.max_atol)},
            {"max_rtol", json_number(m.max_rtol)},
            {"max_ulp", json_number(m.max_ulp)},
            {"max_ulp_index", m.max_ulp_index},
            {"nonfinite_mismatches", m.nonfinite_mismatches},
            {"mean_relative_error", json_number(m.mean_relative_error)}};
  if (!metrics) std::fill(json.begin(), json.end(), nullptr);
  return json;
}

}  // namespace

std::string versioned_name(const std::string& op, const std::vector<Provenance>& provenance) {
  const bool known = !provenance.empty() && provenance[0].op == op && !provenance[0].release.empty();
  return known ? fmt::format("{} ({})", op, provenance[0].release) : op;
}

std::vector<std::pair<std::string, std::string>> origin_lines(Arch arch, const std::vector<Provenance>& provenance) {
  std::map<std::string, std::vector<std::string>> by_release;
  std::map<std::string, std::vector<std::string>> by_note;
  for (const Provenance& entry : provenance) {
    if (!entry.release.empty()) by_release[entry.release].push_back(entry.op);
    if (!entry.note.empty()) by_note[entry.note].push_back(entry.op);
  }
  std::vector<std::string> groups;
  groups.reserve(by_release.size());
  for (const auto& [release, ops] : by_release) groups.push_back(fmt::format("{}: {}", release, join(ops)));
  std::vector<std::pair<std::string, std::string>> lines;
  if (!groups.empty()) lines.emplace_back("Kernels", join(groups, "; "));
  for (const auto& [note, ops] : by_note) lines.emplace_back("Note", fmt::format("{}: {}", join(ops), note));
  lines.emplace_back("Chip", fmt::format("{}: {}", name(arch), chip(arch).standing));
  return lines;
}

std::string origin_text(Arch arch, const std::vector<Provenance>& provenance) {
  std::string text;
  for (const auto& [label, line] : origin_lines(arch, provenance)) text += hanging(label, line, label_width);
  return text;
}

Json versions_json(const std::vector<Provenance>& provenance) {
  Json list = Json::array();
  for (const Provenance& entry : provenance) {
    list.push_back({{"op", entry.op}, {"release", entry.release}, {"note", entry.note}});
  }
  return list;
}

std::string headline(const Result& result) {
  return fmt::format("{} on {}, {}, {}", versioned_name(result.name, result.provenance),
                     name(result.resolved.settings.arch), dtypes_text(result),
                     counted(result.output.size(), "element"));
}

std::string unjudged_text(const std::vector<Provenance>& provenance) {
  const std::vector<std::string> ops = stand_ins(provenance);
  if (ops.empty()) return {};
  return fmt::format(
      "Not judged: no kernel ran for {}. A correctly rounded stand-in did, so the figures say nothing of a card. To "
      "run "
      "ttnn's own kernel, add --release ttnn.",
      join(ops));
}

std::string summary_text(const Result& result) {
  const Verdict& verdict = result.verdict;
  const std::string unjudged = unjudged_text(result.provenance);
  const std::string opening = (unjudged.empty() ? "" : hanging("", unjudged, 0)) + headline(result);
  if (!verdict.metrics) return opening + "\nNot checked: there is no golden.\n";
  std::vector<std::string> reasons;
  for (const CheckResult& check : verdict.checks) {
    if (verdict.passed || !check.passed) reasons.push_back(check.message);
  }
  const Metrics& m = *verdict.metrics;
  const std::string figures = fmt::format("Max ATOL Delta: {}, Max RTOL Delta: {}, PCC: {:.9f}", delta_text(m.max_atol),
                                          delta_text(m.max_rtol), m.pcc);
  const std::string outcome = fmt::format("{} ({})",
                                          !verdict.passed    ? "FAIL"
                                          : unjudged.empty() ? "PASS"
                                                             : "not judged",
                                          join(reasons, "; "));
  const bool fits = figures.size() + outcome.size() + 3 <= page_width;
  return opening + "\n" + (fits ? figures + "   " + outcome + "\n" : hanging(figures, outcome, 2));
}

std::string details_text(const Result& result) {
  const Case& c = result.resolved;
  const Cost& cost = result.cost;
  std::string text;
  if (const std::optional<Metrics>& m = result.verdict.metrics; m && m->elements > 0) {
    text += hanging(
        "Error",
        fmt::format("at most {:.4g} ULP (element {}), {:.3g} relative on average, {}", m->max_ulp, m->max_ulp_index,
                    m->mean_relative_error, counted(m->nonfinite_mismatches, "non-finite mismatch")),
        label_width);
  }
  text += hanging(
      "Cost",
      fmt::format("{:.0f} cycles per tile in {}; {} for {} on {}{}", cost.cycles_per_tile,
                  counted(cost.launches, "launch"), duration_text(cost.seconds), counted(cost.tiles, "tile"),
                  counted(c.cores, "core"), ran_on_card(result.provenance) ? ", with start-up and data movement" : ""),
      label_width);
  text += origin_text(c.settings.arch, result.provenance);
  for (const std::string& warning : result.verdict.warnings) text += hanging("Warning", warning, label_width);
  for (const std::string& line : diagnostic_lines(result.diagnostics)) text += line + "\n";
  return text;
}

std::string run_text(const Result& result) {
  constexpr size_t few = 16;
  std::string text = summary_text(result) + "\n";
  if (const Array& output = result.output; output.size() > 0 && output.size() <= few) {
    std::vector<std::string> values;
    for (size_t i = 0; i < output.size(); ++i) {
      values.push_back(result.resolved.settings.raw ? fmt::format("{:#x}", output.words()[i])
                       : is_integer(result.output_dtype) || !std::isfinite(output[i])
                           ? number_text(output[i])
                           : fmt::format("{}", static_cast<float>(output[i])));
    }
    text += hanging("Result", join(values), label_width);
  }
  return text + details_text(result);
}

Json diagnostics_json(const std::vector<Diagnostic>& diagnostics) {
  Json list = Json::array();
  for (const Diagnostic& d : diagnostics) {
    Json json{{"kind", name(d.kind)}, {"message", d.message}, {"file", d.file},
              {"line", d.line},       {"count", d.count},     {"site", d.site}};
    if (d.related_line > 0) json.update({{"related_file", d.related_file}, {"related_line", d.related_line}});
    list.push_back(std::move(json));
  }
  return list;
}

Json verdict_json(const Verdict& verdict) {
  Json json{{"passed", verdict.passed}};
  json.update(metrics_json(verdict.metrics));
  json["checks"] = Json::array();
  for (const CheckResult& check : verdict.checks) {
    json["checks"].push_back({{"name", check.name},
                              {"passed", check.passed},
                              {"value", json_number(check.value)},
                              {"limit", json_number(check.limit)},
                              {"message", check.message}});
  }
  json["warnings"] = verdict.warnings;
  return json;
}

Json run_json(const Result& result) {
  const Case& c = result.resolved;
  Json json{{"op", result.name},
            {"arch", name(c.settings.arch)},
            {"release", to_string(c.settings.release)},
            {"standing", chip(c.settings.arch).standing},
            {"dtype", name(c.dtype.value_or(result.output_dtype))},
            {"output_dtype", name(result.output_dtype)},
            {"shape", result.output.shape()},
            {"elements", result.output.size()},
            {"passed", result.verdict.passed},
            {"judged", stand_ins(result.provenance).empty()}};
  json.update(verdict_json(result.verdict));
  json.update({{"cycles_per_tile", result.cost.cycles_per_tile},
               {"sfpu_insns_per_tile", result.cost.sfpu_instructions},
               {"launches", result.cost.launches},
               {"tiles", result.cost.tiles},
               {"cores", c.cores},
               {"device_seconds", result.cost.seconds},
               {"diagnostics", diagnostics_json(result.diagnostics)},
               {"versions", versions_json(result.provenance)}});
  return json;
}

}  // namespace sfpusim
