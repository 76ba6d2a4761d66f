#include "inspect/cycles.hpp"

#include <algorithm>

#include "arch/costs.hpp"
#include "base/error.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "sim/launch/cycle_model.hpp"

namespace sfpusim {
namespace {

bool has_hazard(const Program& program, SourcePos source, const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::any_of(diagnostics, [&](const Diagnostic& diagnostic) {
    return diagnostic.kind == Diagnostic::Kind::hazard && source.line != 0 && diagnostic.line == source.line &&
           diagnostic.file == program.files.at(source.file);
  });
}

std::vector<ListedIssue> list_issues(const Program& program, const Timeline& timeline,
                                     const std::vector<Diagnostic>& diagnostics) {
  const FedTimeline fed = feed(timeline, program.arch);
  std::vector<ListedIssue> listing;
  uint32_t delay = 0;
  for (const Issue& issue : timeline.issues) {
    const uint32_t starved = fed.starved[listing.size()];
    delay += starved;
    listing.push_back({issue.cycle + delay, issue.word, issue.source, issue.stall, issue.reason, starved,
                       issue.replayed, issue.recorded_only, has_hazard(program, issue.source, diagnostics)});
  }
  return listing;
}

void add_steps(const Executable& executable, LaunchCycles& cycles) {
  const Launch& launch = executable.launch();
  MathCycles& math = cycles.math;
  math.overhead = chip_costs(launch.arch).handover;
  for (const LaunchStep& step : launch.steps) {
    if (step.kind != LaunchStep::Kind::sfpu) {
      math.fpu += fpu_step_cycles(launch, step);
      continue;
    }
    const PassTimeline& pass = executable.schedule().timelines.at(cycles.kernels.size());
    const Timeline& timeline = pass.tile;
    if (pass.init_every_tile) math.init += feed(pass.init, launch.arch).cycles;
    cycles.kernels.push_back({step.program, list_issues(*step.program, timeline, executable.diagnostics())});
    math.overhead += missing_face_loop(timeline, launch.arch);
    math.issue += static_cast<double>(timeline.issues.size());
    math.stalls += static_cast<double>(timeline.cycles - timeline.issues.size());
    for (const ListedIssue& issue : cycles.kernels.back().listing) math.starved += issue.starved;
  }
}

}  // namespace

Cycles count_cycles(const Case& c, const Threads& host) {
  const Prepared prepared = prepare(c, host);
  const Op& op = prepared.op;
  if (comes_from_ttnn(c.op, c.settings)) {
    fail(ErrorKind::unsupported, "to count the cycles of ttnn's {}, name its kernel, as in {}", op.name,
         "--init 'exp_tile_init()' --call 'exp_tile(0)'");
  }
  Cycles cycles{.resolved = prepared.resolved,
                .name = op.name,
                .provenance = op.provenance,
                .cost = cost(op.graph, prepared.resolved.cores, c.settings.raw),
                .diagnostics = diagnostics(op.graph)};
  for (const Node& node : op.graph.nodes) {
    LaunchCycles launch{node.site, timing(node)};
    if (launch.timing.cycles_per_tile == 0) continue;
    if (const auto* executable = std::get_if<Executable>(&node.action)) add_steps(*executable, launch);
    cycles.launches.push_back(std::move(launch));
  }
  return cycles;
}

}  // namespace sfpusim
