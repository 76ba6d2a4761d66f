#include "verify/explain/narrate.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim::explainer {
namespace {

/// The least growth of a relative error that is worth a sentence.
constexpr double notable_growth = 8;

/// No polynomial or table is meant to be this far off.
constexpr double gross_error = 0.25;

double relative_change(double before, double after) {
  if (before == after || !std::isfinite(before)) return 0;
  return std::isnan(after) ? HUGE_VAL : std::abs((after - before) / before);
}

std::string call_text(const std::string& op, std::span<const double> operands) {
  std::vector<std::string> parts;
  parts.reserve(operands.size());
  for (const double operand : operands) parts.push_back(operand_figure(operand));
  return operands.empty() ? op : fmt::format("{}({})", op, join(parts));
}

std::string instead_of(double before, double after) {
  const int digits = digits_apart(before, after);
  return fmt::format("{} instead of {}", figure(after, digits), figure(before, digits));
}

std::string element_text(const WorkedElement& element, std::span<const std::string> names) {
  if (element.inputs.empty()) return fmt::format("element {}", element.index);
  std::vector<std::string> parts;
  for (size_t i = 0; i < element.inputs.size(); ++i) {
    parts.push_back(fmt::format("{} = {}", names[i], operand_figure(element.inputs[i])));
  }
  return join(parts);
}

/// " for x >= 0.6445 (34.8% of the input)", or nothing.
std::string range_phrase(const std::optional<InputRange>& range) {
  if (!range || range->text.empty()) return {};
  return fmt::format("{} for {} ({} of the input)", range->share_of_effect < 0.99 ? " mostly" : "", range->text,
                     percent(range->share_of_elements));
}

std::string rounding_remark(const LocalChange& change) {
  if (!change.rounded_to) return {};
  const double nearest = round_to(change.before, *change.rounded_to);
  const bool adjacent = std::abs(change.after - change.before) <= 2 * spacing(change.before, *change.rounded_to);
  if (nearest == change.after || nearest == change.before || !adjacent) return {};
  return fmt::format(" (nearest-even gives {})", figure(nearest, digits_apart(change.before, change.after)));
}

std::string change_text(const LocalChange& change, const WorkedElement& element) {
  const std::string movement = instead_of(change.before, change.after) + rounding_remark(change);
  if (change.is_result) return "the result is " + movement;
  const bool carried = same_value(change.before, element.before) && same_value(change.after, element.after);
  return fmt::format("{} is {}, and {}", change.op.empty() ? "the value" : call_text(change.op, change.operands),
                     movement,
                     carried ? "so is the result" : "the result " + instead_of(element.before, element.after));
}

std::string magnifier_text(const StepValues& step, double after, double factor) {
  const std::string& site = step.step->site;
  double largest = 0;
  for (const double operand : step.operands) largest = std::max(largest, std::abs(operand));
  const std::string times = std::isfinite(factor) ? fmt::format(" {} times", figure(std::round(factor), 3)) : "";
  const std::string call = fmt::format("{} is {}", call_text(step.step->op, step.operands), figure(step.result));
  if (step.result == std::trunc(step.result) && after == std::trunc(after) && std::abs(step.result) < 1e6) {
    return fmt::format("That carries the element across a jump in {}.", site);
  }
  if (std::isinf(after)) return fmt::format("That lands on a pole of {}.", site);
  if (std::abs(step.result) * 4 < largest && std::abs(step.result) * factor > largest / 16) {
    return fmt::format("Cancellation {} {} magnifies that{}: {}.", step.operands.size() > 1 ? "in" : "at the zero of",
                       site, times, call);
  }
  return fmt::format("A pole or a steep slope of {} magnifies that{}: {}.", site, times, call);
}

}  // namespace

std::optional<Magnifier> find_magnifier(const LocalChange& change, const std::vector<StepValues>& before,
                                        const std::vector<StepValues>& after) {
  const double local = relative_change(change.before, change.after);
  if (before.empty() || local == 0 || local > 1 / notable_growth) return std::nullopt;
  if (relative_change(before.back().result, after.back().result) < notable_growth * local) return std::nullopt;
  size_t steepest = 0;
  double factor = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    double given = 0;
    for (size_t k = 0; k < before[i].operands.size(); ++k) {
      given = std::max(given, relative_change(before[i].operands[k], after[i].operands[k]));
    }
    const double growth = relative_change(before[i].result, after[i].result) / given;
    if (given == 0 || !(growth > factor)) continue;
    steepest = i;
    factor = growth;
  }
  if (factor < notable_growth / 2) return std::nullopt;
  return Magnifier{{before[steepest].step->site, factor},
                   magnifier_text(before[steepest], after[steepest].result, factor)};
}

std::string formula_message(const Rung& rung, std::span<const std::string> operand_names) {
  const WorkedElement& element = rung.example;
  const int digits = digits_apart(element.before, element.after);
  const std::string range = range_phrase(rung.range);
  const std::string lead = range.empty() ? "At" : fmt::format("It is wrong{}: at", range);
  return fmt::format("{} {} {} it gives {}, not {}.", rung.reason, lead, element_text(element, operand_names),
                     figure(element.after, digits), figure(element.before, digits));
}

std::string device_message(const Rung& rung, std::span<const std::string> operand_names,
                           const std::optional<LocalChange>& change) {
  const WorkedElement& element = rung.example;
  const std::string range = range_phrase(rung.range);
  std::string text = rung.reason + (range.empty() ? " At " : fmt::format(" It acts{}: at ", range));
  text += element_text(element, operand_names) + ", ";
  text += change ? change_text(*change, element) : "the result is " + instead_of(element.before, element.after);
  const int digits = digits_apart(element.before, element.after);
  if (figure(element.golden, digits) != figure(element.before, digits)) {
    text += fmt::format("; the golden is {}", figure(element.golden, digits));
  }
  text += ".";
  if (rung.kind == CauseKind::approximation && change && relative_change(change->before, change->after) > gross_error) {
    text += " An error this large points to a wrong constant, a missing branch, or an input outside the fitted range.";
  }
  return text;
}

}  // namespace sfpusim::explainer
