#include "verify/trace/difference.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/names.hpp"

namespace sfpusim::trace {
namespace {

/// Goldens come through the host's maths library, whose last bit varies. That moves no figure by this much.
bool close(double a, double b) {
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= 1e-7 * (1 + std::max(std::abs(a), std::abs(b)));
}

std::optional<TensorChange> value_change(const Fingerprint& before, const Fingerprint& after) {
  if (before.same_values(after)) return std::nullopt;
  if (before.shape != after.shape || before.dtype != after.dtype) {
    return TensorChange{after.site, fmt::format("it was {} of shape {}, and is {} of shape {}", before.dtype,
                                                to_string(before.shape), after.dtype, to_string(after.shape))};
  }
  if (after.samples.empty()) return TensorChange{after.site, "its values changed"};
  TensorChange change{after.site};
  const size_t count = before.samples.size() == after.samples.size() ? before.samples.size() : 0;
  for (size_t n = 0; n < count; ++n) {
    if (before.samples[n] == after.samples[n]) continue;
    change.samples.push_back({sample_index(n, count, element_count(after.shape)), before.samples[n], after.samples[n]});
  }
  change.what = change.samples.empty() ? fmt::format("its digest changed, though its {} samples did not", count)
                                       : fmt::format("{} of its {} samples changed", change.samples.size(), count);
  if (before.site != after.site) change.what += fmt::format(" (it was {})", before.site);
  return change;
}

/// A program has cycles only on sfpusim's own card, under slow dispatch.
bool lacks_cycles(const Snapshot& snapshot) {
  return snapshot.subject == Subject::program && snapshot.cycles_per_tile == 0;
}

/// The first place at which the lists part, counted from 1, and how.
std::pair<size_t, std::optional<TensorChange>> first_change(const std::vector<Fingerprint>& before,
                                                            const std::vector<Fingerprint>& after, Subject subject,
                                                            bool with_cycles) {
  const size_t shared = std::min(before.size(), after.size());
  for (size_t i = 0; i < shared; ++i) {
    if (auto change = value_change(before[i], after[i])) return {i + 1, std::move(change)};
  }
  if (after.size() > shared) return {shared + 1, TensorChange{after[shared].site, "it is new"}};
  if (before.size() > shared) return {shared + 1, TensorChange{before[shared].site, "it is gone"}};
  for (size_t i = 0; with_cycles && i < shared; ++i) {
    if (close(before[i].cycles_per_tile, after[i].cycles_per_tile)) continue;
    const std::string was = before[i].site == after[i].site ? "" : fmt::format(" (it was {})", before[i].site);
    return {i + 1, TensorChange{after[i].site, fmt::format("the same values, in {:.10g} {} instead of {:.10g}{}",
                                                           after[i].cycles_per_tile, cycles_words(subject),
                                                           before[i].cycles_per_tile, was)}};
  }
  return {};
}

std::vector<std::string> other_changes(const Snapshot& before, const Snapshot& after) {
  std::vector<std::string> changes;
  if (before.passed != after.passed) {
    changes.emplace_back(after.passed ? "the case failed its check, and now passes"
                                      : "the case passed its check, and now fails");
  }
  if (before.diagnostics != after.diagnostics) {
    const auto list = [](const Snapshot& s) { return s.diagnostics.empty() ? "none" : join(s.diagnostics); };
    changes.push_back(fmt::format("diagnostics were {}, and are {}", list(before), list(after)));
  }
  return changes;
}

}  // namespace

bool Difference::any() const {
  return input || launch || output || !others.empty() || std::ranges::any_of(figures, &FigureChange::changed);
}

Difference difference(const Snapshot& before, const Snapshot& after) {
  const bool with_cycles = lacks_cycles(before) == lacks_cycles(after);
  Difference result{.subject = after.subject,
                    .input = first_change(before.inputs, after.inputs, after.subject, false).second,
                    .output = value_change(before.output, after.output),
                    .others = other_changes(before, after)};
  std::tie(result.launch_number, result.launch) =
      first_change(before.launches, after.launches, after.subject, with_cycles);
  const auto add_figure = [&](const std::string& name, double was, double is) {
    result.figures.push_back({name, was, is, !close(was, is)});
  };
  for (const Figure& figure : before.metrics) add_figure(figure.name, figure.value, after.metric(figure.name));
  if (with_cycles) add_figure(std::string(cycles_name(after.subject)), before.cycles_per_tile, after.cycles_per_tile);
  for (const auto& [tool, version] : before.tools) {
    const auto now = after.tools.find(tool);
    if (now == after.tools.end() || now->second == version) continue;
    result.tools.push_back(fmt::format("recorded with {} {}, and replayed with {}", tool, version, now->second));
  }
  if (!with_cycles) {
    result.tools.push_back(fmt::format("cycles are not compared, since the {} counted none",
                                       lacks_cycles(after) ? "replay" : "recording"));
  }

  // Another version of a kernel is no difference in itself, but may explain one.
  if (!result.any()) return result;
  for (const auto& [op, release] : before.kernels) {
    const auto now = after.kernels.find(op);
    if (now == after.kernels.end() || now->second == release) continue;
    result.others.push_back(fmt::format("{} resolved to release {}, and now to {}", op, release, now->second));
  }
  return result;
}

void Budget::set(std::string_view name, double limit) {
  const auto member = parse_name<std::optional<double> Budget::*>(
      name, "budget", "pcc, ulp, cycles", {{"pcc", &Budget::pcc}, {"ulp", &Budget::ulp}, {"cycles", &Budget::cycles}});
  const bool is_pcc = member == &Budget::pcc;
  if (!(is_pcc ? std::abs(limit) <= 1 : limit >= 0)) {
    fail(ErrorKind::usage, "the budget for {} must be {}, not {}", name, is_pcc ? "from -1 to 1" : "0 or more", limit);
  }
  this->*member = limit;
}

std::vector<std::string> over_budget(const Budget& budget, const Snapshot& recorded, const Snapshot& now) {
  std::vector<std::string> broken;
  if (budget.pcc || budget.ulp) {
    if (now.metrics.empty()) fail(ErrorKind::usage, "a budget for PCC or ULP needs a golden; give one with --golden");
    const double mismatches = now.metric("nonfinite_mismatches");
    if (const double allowed = recorded.metric("nonfinite_mismatches"); mismatches > allowed) {
      broken.push_back(fmt::format("non-finite mismatches rose from {} to {}", allowed, mismatches));
    }
  }
  if (const double pcc = now.metric("pcc"); budget.pcc && !(pcc >= *budget.pcc)) {
    broken.push_back(fmt::format("PCC {:.9g} is below the budget of {}", pcc, *budget.pcc));
  }
  if (const double ulp = now.metric("max_ulp"); budget.ulp && !(ulp <= *budget.ulp)) {
    broken.push_back(fmt::format("{:.6g} ULP is above the budget of {}", ulp, *budget.ulp));
  }
  if (budget.cycles && lacks_cycles(now)) {
    fail(ErrorKind::usage, "a budget for cycles needs kernels that run on sfpusim's own card, under slow dispatch");
  }
  if (budget.cycles && now.cycles_per_tile > *budget.cycles) {
    broken.push_back(fmt::format("{:.10g} {} is above the budget of {}", now.cycles_per_tile, cycles_words(now.subject),
                                 *budget.cycles));
  }
  return broken;
}

}  // namespace sfpusim::trace
