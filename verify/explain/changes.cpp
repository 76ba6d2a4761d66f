#include "verify/explain/changes.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kernels/language/builtins/reducer.hpp"

namespace sfpusim::explainer {
namespace {

std::vector<const Launch*> launches(const Graph& graph) {
  std::vector<const Launch*> all;
  for (const Node& node : graph.nodes) {
    if (const auto* executable = std::get_if<Executable>(&node.action)) all.push_back(&executable->launch());
  }
  return all;
}

bool multiplies(const Launch* launch) {
  return std::ranges::find(launch->steps, LaunchStep::Kind::mul, &LaunchStep::kind) != launch->steps.end();
}

/// What a procedure does on the device cannot be seen from outside, so any setting may matter to it.
bool has_procedure(const Op& op) {
  return std::ranges::find(op.nodes, NodeInfo::Role::procedure, &NodeInfo::role) != op.nodes.end();
}

}  // namespace

Change both(const Change& a, const Change& b) {
  const bool options = a.text.starts_with("--") && b.text.starts_with("--");
  return {a.text + (options ? " " : ", ") + b.text, [first = a.apply, second = b.apply](Case& c) {
            first(c);
            second(c);
          }};
}

std::vector<Change> other_releases(const Prepared& prepared) {
  std::vector<Release> releases = prepared.op.releases;
  std::sort(releases.begin(), releases.end());
  const auto later = std::upper_bound(releases.begin(), releases.end(), prepared.resolved.settings.release);
  if (!releases.empty()) releases.erase(later == releases.begin() ? later : later - 1);
  std::vector<Change> changes;
  changes.reserve(releases.size());
  for (const Release release : releases) {
    changes.push_back({"--release " + to_string(release), [release](Case& c) { c.settings.release = release; }});
  }
  return changes;
}

std::vector<Change> other_chips(const Prepared& prepared) {
  const Arch own = prepared.resolved.settings.arch;
  const bool default_cores = prepared.resolved.cores == chip(own).default_cores;
  std::vector<Change> changes;
  for (const Arch arch : {Arch::wormhole, Arch::blackhole, Arch::grayskull}) {
    if (arch == own) continue;
    changes.push_back({fmt::format("--arch {}", name(arch)), [arch, default_cores](Case& c) {
                         c.settings.arch = arch;
                         if (default_cores) c.cores = chip(arch).default_cores;
                       }});
  }
  return changes;
}

Fidelity fidelity_in_use(const Prepared& prepared) {
  Fidelity lowest = prepared.resolved.settings.fidelity.value_or(Fidelity::hifi4);
  for (const Launch* launch : launches(prepared.op.graph)) {
    if (multiplies(launch)) lowest = std::min(lowest, launch->fidelity);
  }
  for (const Node& node : prepared.op.graph.nodes) {
    const auto* procedure = std::get_if<std::shared_ptr<const Procedure>>(&node.action);
    const auto* reducer = procedure != nullptr ? dynamic_cast<const language::Reducer*>(procedure->get()) : nullptr;
    if (reducer != nullptr) lowest = std::min(lowest, reducer->fidelity());
  }
  return lowest;
}

std::vector<Change> other_fidelities(const Prepared& prepared, Fidelity lowest) {
  if (!has_procedure(prepared.op) && std::ranges::none_of(launches(prepared.op.graph), multiplies)) return {};
  std::vector<Change> changes;
  for (const Fidelity fidelity : {Fidelity::hifi4, Fidelity::hifi3, Fidelity::hifi2, Fidelity::lofi}) {
    if (fidelity < lowest || fidelity == fidelity_in_use(prepared)) continue;
    changes.push_back(
        {fmt::format("--fidelity {}", name(fidelity)), [fidelity](Case& c) { c.settings.fidelity = fidelity; }});
  }
  return changes;
}

std::optional<Change> other_dest_width(const Prepared& prepared) {
  const OpSettings& settings = prepared.resolved.settings;
  if (!chip(settings.arch).has_fp32_dest || settings.raw) return std::nullopt;
  if (settings.fp32_dest == true) return Change{"without --fp32-dest", [](Case& c) { c.settings.fp32_dest.reset(); }};
  if (!has_procedure(prepared.op) && std::ranges::all_of(launches(prepared.op.graph), &Launch::fp32_dest)) {
    return std::nullopt;
  }
  return Change{"--fp32-dest", [](Case& c) { c.settings.fp32_dest = true; }};
}

std::optional<Change> other_approximate_mode(const Prepared& prepared) {
  if (!prepared.op.uses_approx) return std::nullopt;
  const bool approx = !prepared.resolved.settings.approx;
  return Change{approx ? "--approx" : "without --approx", [approx](Case& c) { c.settings.approx = approx; }};
}

std::optional<Trial> try_change(const Prepared& prepared, const Change& change, const Threads& host) {
  Case changed = prepared.resolved;
  change.apply(changed);
  try {
    Trial trial{prepare_again(prepared, changed)};
    trial.result = run(trial.prepared, host);
    return trial;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    return std::nullopt;
  }
}

}  // namespace sfpusim::explainer
