#include "report/compare/axes.hpp"

#include <algorithm>
#include <set>

#include "base/names.hpp"

namespace sfpusim {
namespace {

const CompareRow::Choice* choice_on(const CompareRow& row, const CompareAxis& axis) {
  const auto found = std::ranges::find(row.choices, axis, &CompareRow::Choice::list);
  return found == row.choices.end() ? nullptr : &*found;
}

}  // namespace

std::vector<CompareAxis> all_axes(const Comparison& comparison) {
  std::vector<CompareAxis> axes{"op"};
  const auto add_lists = [&](bool sets_problem) {
    for (const CompareRow::Choice& choice : comparison.rows.at(0).choices) {
      if (choice.sets_problem == sets_problem) axes.push_back(choice.list);
    }
  };
  add_lists(true);
  axes.insert(axes.end(), {"release", "dtype", "fidelity"});
  add_lists(false);
  axes.emplace_back("chip");
  return axes;
}

std::string axis_value(const CompareRow& row, const CompareAxis& axis) {
  const OpSettings& settings = row.asked.settings;
  const Case& fullest = row.unavailable.empty() ? row.explanation.result.resolved : row.asked;
  if (const CompareRow::Choice* choice = choice_on(row, axis)) return choice->value;
  if (axis == "op") return row.label;
  if (axis == "release") return to_string(settings.release);
  if (axis == "dtype") return std::string(name(fullest.dtype.value_or(DType::bfloat16)));
  if (axis == "fidelity") return std::string(settings.fidelity ? name(*settings.fidelity) : "default");
  return std::string(name(settings.arch));
}

std::vector<std::string> axis_values(const Comparison& comparison, const CompareAxis& axis) {
  std::vector<std::string> values;
  for (const CompareRow& row : comparison.rows) add_once(values, axis_value(row, axis));
  return values;
}

std::vector<CompareAxis> varying_axes(const Comparison& comparison) {
  std::vector<CompareAxis> axes = all_axes(comparison);
  std::erase_if(axes, [&](const CompareAxis& axis) { return axis_values(comparison, axis).size() < 2; });
  return axes.empty() ? std::vector<CompareAxis>{"chip"} : axes;
}

std::vector<CompareAxis> rival_axes(const Comparison& comparison) {
  std::vector<CompareAxis> axes = varying_axes(comparison);
  std::erase_if(axes, [&](const CompareAxis& axis) {
    const CompareRow::Choice* choice = choice_on(comparison.rows[0], axis);
    return choice != nullptr ? choice->sets_problem : axis == "op";
  });
  return axes;
}

std::string axis_label(const CompareRow& row, const CompareAxis& axis) {
  const bool plain = choice_on(row, axis) == nullptr || axis == "input_shape";
  return plain ? axis_value(row, axis) : axis + "=" + axis_value(row, axis);
}

std::string row_label(const CompareRow& row, const std::vector<CompareAxis>& axes) {
  std::vector<std::string> parts(axes.size());
  std::ranges::transform(axes, parts.begin(), [&](const CompareAxis& axis) { return axis_label(row, axis); });
  return join(parts, " ");
}

bool has_stand_in(const CompareRow& row) { return !stand_ins(row.explanation.result.provenance).empty(); }

bool is_checked(const CompareRow& row) { return row.explanation.result.verdict.metrics && !has_stand_in(row); }

std::vector<std::string> failed_rng_tests(const CompareRow& row) {
  std::vector<std::string> names;
  for (const RngTest& test : row.randomness) {
    if (!test.passed) names.push_back(test.name);
  }
  return names;
}

std::string kernel_version(const CompareRow& row) {
  const std::vector<Provenance>& provenance = row.explanation.result.provenance;
  if (has_stand_in(row)) return "stand-in";
  std::set<std::string> releases;
  for (const Provenance& entry : provenance) {
    if (!entry.release.empty()) releases.insert(entry.release);
  }
  if (releases.size() > 1) return *releases.begin() + " to " + *releases.rbegin();
  return releases.empty() ? "own" : *releases.begin();
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

size_t index_of(std::vector<std::string>& names, const std::string& name) {
  const auto index = static_cast<size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) names.push_back(name);
  return index;
}

std::string series_text(std::vector<std::string> items) {
  if (items.size() < 2) return join(items);
  const std::string last = items.back();
  items.pop_back();
  return join(items) + " and " + last;
}

}  // namespace sfpusim
