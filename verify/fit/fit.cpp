#include "verify/fit/fit.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "verify/fit/grid.hpp"
#include "verify/fit/trial.hpp"

namespace sfpusim {
namespace {

/// Less is better.
auto standing(const Sweep& result) {
  const Tally total = result.tally.total();
  return std::tuple(total.count(Outcome::mismatch), max_ulp_with_zeroed(result), result.subject.cycles_per_tile);
}

void require_one_float(const SweepSubject& subject) {
  if (subject.operands.size() != 1 || is_integer(subject.operands[0].dtype) || is_integer(subject.output_dtype)) {
    fail(ErrorKind::usage, "fit needs a kernel from one floating-point operand to a floating-point result");
  }
}

}  // namespace

Fit fit(const Case& c, const FitOptions& options, const Threads& host) {
  using namespace fitting;
  if (!names_sfpi_source(c.op.name)) fail(ErrorKind::usage, "fit needs SFPI source, and '{}' is not", c.op.name);
  if (!(options.slack.value_or(0) >= 0)) fail(ErrorKind::usage, "the slack must be 0 or more");
  Fit result{.file = c.op.name, .source = read_file(c.op.name)};
  const std::vector<Mark> marks = find_marks(result.source, result.file);
  if (marks.empty()) {
    fail(ErrorKind::input, "{} marks no constant: put /*fit*/ before a literal, or // fit after a line of them",
         result.file);
  }
  std::vector<SweepRange> ranges;
  if (options.range) ranges.push_back(*options.range);
  const SweepPlan plan = plan_sweep(c, ranges, options.golden);
  require_one_float(plan.subject);

  Case probed = c;
  probed.golden = "x";
  const Probe probe(probed, result.source, marks);
  if (probe.marks().empty()) {
    fail(ErrorKind::input, "no instruction of {} loads a marked constant as it is written", result.file);
  }
  const bool narrow = !is_32_bit(plan.subject.output_dtype);
  SearchOptions how{.slack = options.slack.value_or(narrow ? usual_slack : 0), .probe = narrow ? 16.0 : 4096.0};
  std::vector<float> values;
  for (const Mark& mark : probe.marks()) {
    how.costly.push_back(probe.costs_cycles(values.size()));
    values.push_back(mark.value);
  }
  Trials trials(probe, plan, host);
  values = search(trials, std::move(values), how);
  result.tries = trials.count();

  Case edited = c;
  edited.op.sfpi.edited = result.edited = with_values(result.source, probe.marks(), values);
  result.before = sweep(plan, {}, host);
  result.after = sweep(plan_sweep(edited, ranges, options.golden), {}, host);
  if (standing(result.after) >= standing(result.before)) {
    result.after = result.before;
    result.edited = result.source;
    std::ranges::transform(probe.marks(), values.begin(), &Mark::value);
  }
  for (const Mark& mark : marks) {
    const auto at =
        static_cast<size_t>(std::ranges::find(probe.marks(), mark.offset, &Mark::offset) - probe.marks().begin());
    const bool searched = at < values.size();
    const float after = searched ? values[at] : mark.value;
    const int loads = searched && how.costly[at] ? static_cast<int>(grid_of(after)) : 0;
    result.constants.push_back({mark.line, mark.value, after, searched, loads});
  }
  return result;
}

}  // namespace sfpusim
