#include "report/sweep/fit.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "report/diagnostic_lines.hpp"
#include "report/run_report.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/tables.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

/// A unified diff, which `patch -p0` takes. The edit adds and removes no line.
std::string edit_text(const Fit& fit) {
  std::istringstream before(fit.source);
  std::istringstream after(fit.edited);
  std::string text;
  std::string old_line;
  std::string new_line;
  for (int line = 1; std::getline(before, old_line) && std::getline(after, new_line); ++line) {
    const std::string_view end = before.eof() ? "\n\\ No newline at end of file\n" : "\n";
    if (old_line != new_line) text += fmt::format("@@ -{0} +{0} @@\n-{1}{3}+{2}{3}", line, old_line, new_line, end);
  }
  return text.empty() ? text : fmt::format("--- {0}\n+++ {0}\n{1}", fit.file, text);
}

std::vector<std::string> fit_row(const std::string& label, const Sweep& sweep) {
  const Tally total = sweep.tally.total();
  return {label, short_number(total.max_ulp), short_number(total.mean_ulp()),
          percentage(total.correctly_rounded_fraction()),
          with_commas(static_cast<size_t>(sweep.subject.cycles_per_tile))};
}

}  // namespace

std::string fit_text(const Fit& fit) {
  const SweepSubject& subject = fit.after.subject;
  std::string text = sweep_headline(fit.after) + '\n';
  text +=
      hanging("", fmt::format("Tried {} sets of values. Swept {}.", with_commas(fit.tries), sweep_scope(subject)), 0);
  text += titled_table("Compiled, and checked on every input", {{{"", "Max ULP", "Mean ULP", "Within 0.5", "Cycles"},
                                                                 fit_row("Before", fit.before),
                                                                 fit_row("After", fit.after)},
                                                                "lrrrr"});
  for (const std::string& fault : sweep_faults(fit.after)) text += hanging("", fault, 2);
  if (const auto failure = sweep_failure(fit.after)) text += fmt::format("  FAIL ({})\n", *failure);
  text += '\n' + (fit.edited == fit.source ? "No better values were found.\n" : edit_text(fit)) + '\n';
  for (const FittedConstant& constant : fit.constants) {
    if (constant.searched) continue;
    text += fmt::format("{}:{}: {} was left alone: this build does not use it, or folds it into another constant.\n",
                        fit.file, constant.line, constant.before);
  }
  text += origin_text(subject.arch, subject.provenance);
  for (const std::string& line : diagnostic_lines(subject.diagnostics)) text += line + '\n';
  return text;
}

Json fit_json(const Fit& fit) {
  Json constants = Json::array();
  for (const auto& [line, before, after, searched, loads] : fit.constants) {
    constants.push_back(
        {{"line", line}, {"before", before}, {"after", after}, {"searched", searched}, {"loads", loads}});
  }
  return {{"op", fit.file},
          {"passed", !sweep_failure(fit.after)},
          {"max_ulp", json_number(fit.after.tally.total().max_ulp)},
          {"cycles_per_tile", fit.after.subject.cycles_per_tile},
          {"tries", fit.tries},
          {"constants", std::move(constants)},
          {"edit", edit_text(fit)},
          {"source", fit.edited},
          {"before", sweep_json(fit.before)},
          {"after", sweep_json(fit.after)}};
}

}  // namespace sfpusim
