#include "verify/trace/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "verify/sweep/plan.hpp"

namespace sfpusim::trace {
namespace {

/// The sign and the top five bits of the exponent: eight binades.
constexpr uint32_t part_mask = 0xfc00'0000;

/// By `value_order` of the part's end that is nearer to zero.
using PartDigests = std::map<int64_t, std::string>;

PartDigests digest_group(const SweepPlan& plan, const Group& group) {
  PartDigests parts;
  for (uint64_t first = group.encodings.first; first < group.encodings.end; first += batch_size) {
    const std::vector<Stretch> stretches = plan.domain.stretches(group, {first, first + batch_size});
    if (stretches.empty()) continue;
    const Words results = sweep_block(plan, group, first);
    for (const auto& [encodings, slice, special] : stretches) {
      std::string& part = parts[value_order(slice & part_mask)];
      const auto words = std::span(results).subspan(encodings.first - first, encodings.end - encodings.first);
      part += digest(std::as_bytes(words));
      part = digest(part);
    }
  }
  return parts;
}

std::string part_name(const std::string& operand, int64_t order) {
  const auto magnitude = static_cast<uint32_t>(order < 0 ? -1 - order : order);
  const int low = exponent_field(magnitude) - 127;
  const std::string sign = order < 0 ? "-" : "";
  const std::string near = magnitude == 0 ? sign + "0" : fmt::format("{}2^{}", sign, low);
  const std::string far = low + 8 > 128 ? sign + "inf" : fmt::format("{}2^{}", sign, low + 8);
  return fmt::format("{} between {} and {}{}", operand, order < 0 ? far : near, order < 0 ? near : far,
                     low + 8 > 128 ? ", or NaN" : "");
}

/// Groups are joined in order, a few at a time, so neither the threads nor the size of the sweep matter.
std::vector<Fingerprint> sweep_parts(const SweepPlan& plan, const Threads& host) {
  constexpr uint64_t at_once = 1024;
  PartDigests parts;
  for (uint64_t first = 0; first < plan.domain.groups(); first += at_once) {
    std::vector<PartDigests> groups(std::min(at_once, plan.domain.groups() - first));
    parallel_for(groups.size(), {host.count, host.cancelled},
                 [&](size_t i) { groups[i] = digest_group(plan, plan.domain.group(first + i)); });
    for (const PartDigests& group : groups) {
      for (const auto& [order, more] : group) parts[order] = digest(parts[order] + more);
    }
  }
  std::vector<Fingerprint> steps;
  for (const auto& [order, text] : parts) {
    steps.push_back({.site = part_name(plan.subject.operands.at(0).name, order), .digest = text});
  }
  return steps;
}

Fingerprint digest_of_steps(const std::vector<Fingerprint>& steps) {
  std::string all;
  for (const Fingerprint& step : steps) all += step.digest;
  return {.site = "output", .digest = digest(all)};
}

double number_or_zero(const Json& json) { return json.is_null() ? 0 : number_from(json); }

}  // namespace

Snapshot observe_sweep(const Case& c, const std::vector<SweepRange>& ranges, const Threads& host) {
  const Sweep found = sweep(c, ranges, {}, host);
  const SweepPlan plan = plan_sweep(c, ranges);
  const Tally total = found.tally.total();
  double max_ulp = total.max_ulp;
  for (const auto& [outcome, point] : found.tally.faults) {
    if (outcome != Outcome::mismatch) max_ulp = std::max(max_ulp, point.ulp);
  }
  Snapshot snapshot{.subject = Subject::sweep,
                    .passed = !sweep_failure(found),
                    .metrics = {{"max_ulp", max_ulp},
                                {"nonfinite_mismatches", static_cast<double>(total.count(Outcome::mismatch))},
                                {"correctly_rounded", static_cast<double>(total.correctly_rounded)}},
                    .cycles_per_tile = found.subject.cycles_per_tile,
                    .launches = sweep_parts(plan, host)};
  snapshot.output = digest_of_steps(snapshot.launches);
  note_kernels(snapshot, c, plan.op, found.subject.diagnostics);
  return snapshot;
}

Snapshot observe_program(const Json& document) {
  if (document.at("ops").empty()) {
    const Json& problem = document.at("problem");
    fail(ErrorKind::input, "the program ran no ttnn op. {}", problem.is_null() ? "" : problem.get<std::string>());
  }
  Snapshot snapshot{.subject = Subject::program,
                    .passed = document.at("passed"),
                    .cycles_per_tile = number_or_zero(document.at("cycles"))};
  for (const char* key : {"pcc", "max_ulp", "relative_error", "nonfinite_mismatches"}) {
    if (document.contains(key) && !document[key].is_null())
      snapshot.metrics.push_back({key, number_from(document[key])});
  }
  for (const Json& op : document.at("ops")) {
    const std::string line = op.at("line").is_null() ? "" : ", line " + op["line"].dump();
    snapshot.launches.push_back({.site = op.at("op").get<std::string>() + line,
                                 .digest = op.at("sha256"),
                                 .cycles_per_tile = number_or_zero(op.at("cycles"))});
  }
  for (const Json& diagnostic : document.at("diagnostics")) snapshot.diagnostics.push_back(diagnostic.at("kind"));
  std::ranges::sort(snapshot.diagnostics);
  for (const char* tool : {"ttnn", "compiler", "device"}) {
    if (document.value(tool, Json()).is_string()) snapshot.tools[tool] = document[tool];
  }
  snapshot.output = digest_of_steps(snapshot.launches);
  return snapshot;
}

}  // namespace sfpusim::trace
