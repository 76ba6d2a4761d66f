#include "report/compare/tables.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "base/names.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "report/compare/ranking.hpp"
#include "report/diagnostic_lines.hpp"
#include "report/explain_report.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

std::string axis_heading(CompareAxis axis) {
  if (axis == "input_shape") return "Shape";
  std::ranges::replace(axis, '_', ' ');
  axis[0] = static_cast<char>(std::toupper(axis[0]));
  return axis;
}

/// The values of one axis at which rows fail and at which they pass.
struct Split {
  std::vector<std::string> failing;
  std::vector<std::string> passing;
};

Split split_by(const Comparison& comparison, const CompareAxis& axis) {
  Split split;
  for (const CompareRow& row : comparison.rows) {
    if (!is_checked(row)) continue;
    add_once(row.explanation.result.verdict.passed ? split.passing : split.failing, axis_value(row, axis));
  }
  return split;
}

std::string verdict_finding(const Comparison& comparison) {
  const auto ran = std::ranges::count_if(comparison.rows, is_checked);
  const auto passed = std::ranges::count_if(
      comparison.rows, [](const CompareRow& row) { return is_checked(row) && row.explanation.result.verdict.passed; });
  if (ran == 0) return "No run could be checked.";
  if (passed == 0 || passed == ran) {
    return fmt::format("Every {}run {}.", ran < std::ssize(comparison.rows) ? "checked " : "",
                       passed == 0 ? "fails" : "passes");
  }
  std::string count = fmt::format("{} of {} runs {}.", passed, ran, passed == 1 ? "passes" : "pass");
  for (const CompareAxis& axis : varying_axes(comparison)) {
    const auto [failing, passing] = split_by(comparison, axis);
    if (std::ranges::find_first_of(failing, passing) != failing.end()) continue;
    return fmt::format("{} The {} alone decides: {} {}, and {} {}.", count, lower_case(axis_heading(axis)),
                       series_text(failing), failing.size() == 1 ? "fails" : "fail", series_text(passing),
                       passing.size() == 1 ? "passes" : "pass");
  }
  return count;
}

/// Another chip ran a later version of the kernel under the same settings.
bool is_older(const Comparison& comparison, const CompareRow& row, std::vector<CompareAxis> axes) {
  std::erase(axes, "chip");
  const auto dated = [](const std::string& version) { return std::isdigit(version[0]) != 0; };
  const std::string version = kernel_version(row);
  return dated(version) && std::ranges::any_of(comparison.rows, [&](const CompareRow& other) {
           return other.problem == row.problem && dated(kernel_version(other)) && kernel_version(other) > version &&
                  row_label(other, axes) == row_label(row, axes);
         });
}

std::string verdict_cell(const CompareRow& row) {
  const Verdict& verdict = row.explanation.result.verdict;
  if (!verdict.metrics) return "no golden";
  if (has_stand_in(row)) return "not judged";
  return !verdict.passed ? "FAIL" : passes_with_outliers(row) ? "PASS*" : "PASS";
}

std::string cause_cell(const CompareRow& row) {
  if (!row.randomness.empty()) {
    const std::vector<std::string> failed = failed_rng_tests(row);
    return failed.empty() ? "no test of randomness finds fault" : "not random: " + join(failed);
  }
  if (row.explanation.causes.empty()) return "-";
  const Cause& first = row.explanation.causes[0];
  return fmt::format("{} at {}, {}", name(first.kind), first.site, share_text(std::min(first.share, 1.0)));
}

std::vector<std::string> figure_cells(const CompareRow& row, bool older) {
  const Result& result = row.explanation.result;
  const std::optional<Metrics>& metrics = result.verdict.metrics;
  return {verdict_cell(row),
          metrics && !metrics->pcc_degenerate ? pcc_text(metrics->pcc) : "-",
          metrics ? short_number(row.relative_error, 2) : "-",
          metrics ? short_number(metrics->max_ulp, 3) : "-",
          threshold_text(result.verdict.checks),
          kernel_version(row) + (older ? " (older)" : ""),
          short_number(std::round(result.cost.cycles_per_tile), 6),
          duration_text(result.cost.seconds),
          cause_cell(row)};
}

std::string outlier_text(const CompareRow& row) {
  const Metrics metrics = row.explanation.result.verdict.metrics.value_or(Metrics());
  std::vector<std::string> parts;
  if (metrics.nonfinite_mismatches > 0) {
    parts.push_back(counted(metrics.nonfinite_mismatches, "element") + " with a NaN or infinity on one side only");
  }
  double largest = 0;
  ErrorProfile::Sample worst;
  for (const ErrorProfile::Sample& sample : row.profile.samples) {
    if (std::isfinite(sample.golden)) largest = std::max(largest, std::abs(sample.golden));
    if (sample.ulp > worst.ulp) worst = sample;
  }
  if (worst.ulp > outlier_ulp) {
    constexpr double near_zero = 1.0 / 64;
    parts.push_back(
        fmt::format("an element {} ULP out: {} for an exact {}{}", short_number(worst.ulp, 3),
                    short_number(worst.result, 6), short_number(worst.golden, 6),
                    std::abs(worst.golden) < near_zero * largest ? ", near zero, where a ULP is tiny" : ""));
  }
  return parts.empty() ? fmt::format("an element {} ULP out", short_number(metrics.max_ulp, 3)) : series_text(parts);
}

bool fails_with_cause(const CompareRow& row) {
  return is_checked(row) && !row.explanation.result.verdict.passed && !row.explanation.causes.empty();
}

size_t axes_apart(const CompareRow& a, const CompareRow& b, const std::vector<CompareAxis>& axes) {
  return std::ranges::count_if(axes, [&](const CompareAxis& x) { return axis_value(a, x) != axis_value(b, x); });
}

}  // namespace

bool passes_with_outliers(const CompareRow& row) {
  const Verdict& verdict = row.explanation.result.verdict;
  return is_checked(row) && verdict.metrics && verdict.passed &&
         std::ranges::count(verdict.checks, "max-ulp", &CheckResult::name) == 0 &&
         (verdict.metrics->max_ulp > outlier_ulp || verdict.metrics->nonfinite_mismatches > 0);
}

std::string threshold_text(const std::vector<CheckResult>& checks) {
  std::vector<std::string> parts;
  parts.reserve(checks.size());
  for (const CheckResult& check : checks) {
    parts.push_back(check.name == "pcc"       ? fmt::format("PCC {}", check.limit)
                    : check.name == "max-ulp" ? fmt::format("{} ULP", check.limit)
                                              : "TOSA's bound");
  }
  return parts.empty() ? "-" : join(parts);
}

std::string compare_headline(const Comparison& comparison) {
  std::vector<std::string> parts;
  for (const auto& [axis, plural] :
       {std::pair{"chip", "chips"}, {"release", "releases"}, {"dtype", "dtypes"}, {"fidelity", "fidelities"}}) {
    const std::vector<std::string> values = axis_values(comparison, axis);
    if (values.size() > 1) {
      parts.push_back(fmt::format("{} {}", values.size(), plural));
    } else if (values[0] != "newest" && values[0] != "default") {
      parts.push_back(values[0]);
    }
  }
  for (const CompareRow::Choice& choice : comparison.rows[0].choices) {
    const size_t count = axis_values(comparison, choice.list).size();
    const std::string noun = lower_case(axis_heading(choice.list));
    parts.push_back(count == 1                          ? axis_label(comparison.rows[0], choice.list)
                    : noun == "shape" || noun == "seed" ? counted(count, noun)
                                                        : fmt::format("{} values of {}", count, choice.list));
  }
  const std::vector<std::string> ops = axis_values(comparison, "op");
  return fmt::format("{} on {}", ops.size() > 6 ? counted(ops.size(), "op") : series_text(ops), join(parts));
}

std::vector<std::string> compare_findings(const Comparison& comparison) {
  constexpr size_t most_causes = 3;
  std::vector<std::string> findings{verdict_finding(comparison)};
  std::vector<std::string> lenient;
  for (const CompareRow& row : comparison.rows) {
    const bool passed = is_checked(row) && row.explanation.result.verdict.passed;
    if (passed && row.relative_error >= useless_error) add_once(lenient, row.label);
  }
  if (!lenient.empty()) {
    findings[0] += fmt::format(" For {} a pass means little: the threshold lets an error of over {} through.",
                               series_text(lenient), percent(useless_error));
  }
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
  TextTable table{{{}}, std::string(axes.size(), 'l') + "lrrrllrrw"};
  std::ranges::transform(axes, std::back_inserter(table.rows[0]), axis_heading);
  table.rows[0].insert(table.rows[0].end(), {"Verdict", "PCC", "Rel. error", "Max ULP", "Threshold", "Kernel",
                                             "Cycles/tile", "Time", "Leading cause"});
  for (const CompareRow& row : comparison.rows) {
    std::vector<std::string>& cells = table.rows.emplace_back();
    for (const CompareAxis& axis : axes) cells.push_back(axis_value(row, axis));
    const auto rest = row.unavailable.empty() ? figure_cells(row, is_older(comparison, row, axes))
                                              : std::vector{"unavailable: " + row.unavailable};
    cells.insert(cells.end(), rest.begin(), rest.end());
  }
  return table;
}

std::string times_note(const Comparison& comparison) {
  const auto on_card = [](const CompareRow& row) { return ran_on_card(row.explanation.result.provenance); };
  if (std::ranges::none_of(comparison.rows, on_card))
    return "Times are of the compute cores alone, without data movement or dispatch.";
  return "Times leave out dispatch, and only ttnn's include data movement.";
}

std::vector<std::string> row_footnotes(const Comparison& comparison) {
  const std::vector<CompareAxis> axes = varying_axes(comparison);
  std::map<size_t, const CompareRow*> worst;
  const auto badness = [](const CompareRow& row) {
    const Metrics metrics = row.explanation.result.verdict.metrics.value_or(Metrics());
    return std::pair{metrics.nonfinite_mismatches, metrics.max_ulp};
  };
  bool any_older = false;
  for (const CompareRow& row : comparison.rows) {
    any_older = any_older || is_older(comparison, row, axes);
    if (!passes_with_outliers(row)) continue;
    const CompareRow*& kept = worst[row.op];
    if (kept == nullptr || badness(row) > badness(*kept)) kept = &row;
  }
  std::vector<std::string> notes;
  if (!worst.empty()) {
    std::string& text = notes.emplace_back("* Meets its threshold, but some elements are far out.");
    for (const auto& [op, row] : worst) text += fmt::format(" {} has {}.", row_label(*row, axes), outlier_text(*row));
  }
  if (any_older) {
    notes.emplace_back("(older): another chip ran a later kernel here, so their rows differ in software as well.");
  }
  notes.emplace_back("The relative error is the norm of the errors over that of the exact result. " +
                     times_note(comparison));
  return notes;
}

TextTable pair_table(const Comparison& comparison) {
  constexpr size_t few_pairs = 6;
  const std::vector<CompareAxis> axes = varying_axes(comparison);
  TextTable table{{{"This", "against", "Elements that differ", "Share", "First step that differs"}}, "llrrw"};
  for (const ComparePair& pair : comparison.pairs) {
    const CompareRow& first = comparison.rows[pair.first];
    const CompareRow& second = comparison.rows[pair.second];
    if (comparison.pairs.size() > few_pairs && axes_apart(first, second, axes) > 1) continue;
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
    for (const std::string& warning : row.warnings) add_once(notes, warning);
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
