#include "report/compare/tables.hpp"

#include <algorithm>
#include <set>

#include "base/names.hpp"
#include "report/diagnostic_lines.hpp"
#include "report/explain_report.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

/// "a, b and c"
std::string series_text(std::vector<std::string> items) {
  if (items.size() < 2) return join(items);
  const std::string last = items.back();
  items.pop_back();
  return join(items) + " and " + last;
}

bool checked(const CompareRow& row) { return row.explanation.result.verdict.metrics.has_value(); }

/// The values of one axis at which rows fail and at which they pass.
struct Split {
  std::vector<std::string> failing;
  std::vector<std::string> passing;
};

Split split_by(const Comparison& comparison, CompareAxis axis) {
  Split split;
  for (const CompareRow& row : comparison.rows) {
    if (!checked(row)) continue;
    add_once(row.explanation.result.verdict.passed ? split.passing : split.failing, axis_value(row, axis));
  }
  return split;
}

std::string verdict_finding(const Comparison& comparison) {
  const auto ran = std::ranges::count_if(comparison.rows, checked);
  const auto passed = std::ranges::count_if(
      comparison.rows, [](const CompareRow& row) { return checked(row) && row.explanation.result.verdict.passed; });
  if (ran == 0) return "No run could be checked.";
  if (passed == 0 || passed == ran) return passed == 0 ? "Every run fails." : "Every run passes.";
  std::string count = fmt::format("{} of {} runs {}.", passed, ran, passed == 1 ? "passes" : "pass");
  for (const CompareAxis axis : varying_axes(comparison)) {
    const auto [failing, passing] = split_by(comparison, axis);
    if (std::ranges::find_first_of(failing, passing) != failing.end()) continue;
    return fmt::format("{} The {} alone decides: {} {}, and {} {}.", count, name(axis), series_text(failing),
                       failing.size() == 1 ? "fails" : "fail", series_text(passing),
                       passing.size() == 1 ? "passes" : "pass");
  }
  return count;
}

std::vector<std::string> figure_cells(const Explanation& explanation) {
  const Result& result = explanation.result;
  const std::optional<Metrics>& metrics = result.verdict.metrics;
  std::string cause = "-";
  if (!explanation.causes.empty()) {
    const Cause& first = explanation.causes[0];
    cause = fmt::format("{} at {}, {}", name(first.kind), first.site, share_text(first.share));
  }
  const char* verdict = result.verdict.passed ? "PASS" : "FAIL";
  return {metrics ? verdict : "no golden",
          metrics && !metrics->pcc_degenerate ? pcc_text(metrics->pcc) : "-",
          metrics ? short_number(metrics->max_atol) : "-",
          metrics ? short_number(metrics->max_ulp) : "-",
          short_number(result.cost.cycles_per_tile, 6),
          duration_text(result.cost.seconds),
          cause};
}

bool fails_with_cause(const CompareRow& row) {
  return !row.explanation.result.verdict.passed && !row.explanation.causes.empty();
}

size_t axes_apart(const CompareRow& a, const CompareRow& b) {
  return std::ranges::count_if(compare_axes, [&](CompareAxis x) { return axis_value(a, x) != axis_value(b, x); });
}

}  // namespace

std::string_view name(CompareAxis axis) {
  return std::array{"op", "release", "dtype", "fidelity", "chip"}.at(static_cast<size_t>(axis));
}

std::string axis_value(const CompareRow& row, CompareAxis axis) {
  const OpSettings& settings = row.asked.settings;
  const Case& fullest = row.unavailable.empty() ? row.explanation.result.resolved : row.asked;
  switch (axis) {
    case CompareAxis::op: return row.label;
    case CompareAxis::release: return to_string(settings.release);
    case CompareAxis::dtype: return std::string(name(fullest.dtype.value_or(DType::bfloat16)));
    case CompareAxis::fidelity: return std::string(settings.fidelity ? name(*settings.fidelity) : "default");
    case CompareAxis::chip: break;
  }
  return std::string(name(settings.arch));
}

std::vector<std::string> axis_values(const Comparison& comparison, CompareAxis axis) {
  std::vector<std::string> values;
  for (const CompareRow& row : comparison.rows) add_once(values, axis_value(row, axis));
  return values;
}

std::vector<CompareAxis> varying_axes(const Comparison& comparison) {
  std::vector<CompareAxis> axes;
  for (const CompareAxis axis : compare_axes) {
    if (axis_values(comparison, axis).size() > 1) axes.push_back(axis);
  }
  return axes.empty() ? std::vector{CompareAxis::chip} : axes;
}

std::string row_label(const CompareRow& row, const std::vector<CompareAxis>& axes) {
  std::vector<std::string> parts(axes.size());
  std::ranges::transform(axes, parts.begin(), [&](CompareAxis axis) { return axis_value(row, axis); });
  return join(parts, " ");
}

std::string compare_headline(const Comparison& comparison) {
  std::vector<std::string> parts;
  for (const auto& [axis, plural] : {std::pair{CompareAxis::chip, "chips"},
                                     {CompareAxis::release, "releases"},
                                     {CompareAxis::dtype, "dtypes"},
                                     {CompareAxis::fidelity, "fidelities"}}) {
    const std::vector<std::string> values = axis_values(comparison, axis);
    if (values.size() > 1) {
      parts.push_back(fmt::format("{} {}", values.size(), plural));
    } else if (values[0] != "newest" && values[0] != "default") {
      parts.push_back(values[0]);
    }
  }
  const std::vector<std::string> ops = axis_values(comparison, CompareAxis::op);
  return fmt::format("{} on {}", ops.size() > 3 ? counted(ops.size(), "op") : series_text(ops), join(parts));
}

std::vector<std::string> compare_findings(const Comparison& comparison) {
  constexpr size_t most_causes = 3;
  std::vector<std::string> findings{verdict_finding(comparison)};
  std::set<std::pair<size_t, CauseKind>> told;
  const std::vector<CompareAxis> axes = varying_axes(comparison);
  for (const CompareRow& row : comparison.rows) {
    if (!fails_with_cause(row)) continue;
    const Cause& cause = row.explanation.causes[0];
    if (told.size() == most_causes || !told.emplace(row.op, cause.kind).second) continue;
    const auto alike = std::ranges::count_if(comparison.rows, [&](const CompareRow& other) {
      return fails_with_cause(other) && other.op == row.op && other.explanation.causes[0].kind == cause.kind;
    });
    findings.push_back(fmt::format("The leading cause is '{}' in {}{}. {}", name(cause.kind), row_label(row, axes),
                                   alike > 1 ? " and " + counted(alike - 1, "other failing run") : "", cause.message));
  }
  return findings;
}

TextTable row_table(const Comparison& comparison) {
  const std::vector<CompareAxis> axes = varying_axes(comparison);
  TextTable table{{{}}, std::string(axes.size(), 'l') + "lrrrrrw"};
  for (const CompareAxis axis : axes) {
    std::string& heading = table.rows[0].emplace_back(name(axis));
    heading[0] = static_cast<char>(std::toupper(heading[0]));
  }
  table.rows[0].insert(table.rows[0].end(),
                       {"Verdict", "PCC", "Max ATOL", "Max ULP", "Cycles/tile", "Time", "Leading cause"});
  for (const CompareRow& row : comparison.rows) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (const CompareAxis axis : axes) cells.push_back(axis_value(row, axis));
    const auto rest =
        row.unavailable.empty() ? figure_cells(row.explanation) : std::vector{"unavailable: " + row.unavailable};
    cells.insert(cells.end(), rest.begin(), rest.end());
  }
  return table;
}

TextTable pair_table(const Comparison& comparison) {
  constexpr size_t few_pairs = 6;
  const std::vector<CompareAxis> axes = varying_axes(comparison);
  TextTable table{{{"This", "against", "Elements that differ", "Share", "First part at"}}, "llrrw"};
  for (const ComparePair& pair : comparison.pairs) {
    const CompareRow& first = comparison.rows[pair.first];
    const CompareRow& second = comparison.rows[pair.second];
    if (comparison.pairs.size() > few_pairs && axes_apart(first, second) > 1) continue;
    const auto elements = static_cast<double>(first.explanation.result.output.size());
    const std::string site =
        pair.first_site == pair.second_site ? pair.first_site : pair.first_site + " and " + pair.second_site;
    table.rows.push_back({row_label(first, axes), row_label(second, axes), with_commas(pair.differing),
                          percentage(static_cast<double>(pair.differing) / elements), site.empty() ? "-" : site});
  }
  return table;
}

std::vector<std::string> compare_notes(const Comparison& comparison) {
  std::vector<std::string> notes;
  std::vector<std::string> standings;
  for (const CompareRow& row : comparison.rows) {
    if (!row.unavailable.empty()) continue;
    const Result& result = row.explanation.result;
    const Chip& on = chip(row.asked.settings.arch);
    std::map<std::string, std::vector<std::string>> ops_by_note;
    for (const Provenance& version : result.provenance) {
      if (!version.note.empty()) add_once(ops_by_note[version.note], version.op);
    }
    for (const auto& [note, ops] : ops_by_note) {
      const std::string which = ops.size() > 3 ? fmt::format("{} and {} more", ops[0], ops.size() - 1) : join(ops);
      add_once(notes, fmt::format("{} on {}: {}", which, on.name, note));
    }
    for (const std::string& line : diagnostic_lines(result.diagnostics))
      add_once(notes, fmt::format("{}: {}", on.name, line));
    add_once(standings, fmt::format("{}: {}", on.name, on.standing));
  }
  notes.insert(notes.end(), standings.begin(), standings.end());
  return notes;
}

}  // namespace sfpusim
