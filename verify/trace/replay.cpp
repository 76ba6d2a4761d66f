#include "verify/trace/replay.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "base/names.hpp"
#include "verify/trace/file.hpp"
#include "verify/trace/record.hpp"
#include "verify/trace/subjects.hpp"

namespace sfpusim::trace {
namespace {

namespace fs = std::filesystem;

fs::path real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? fs::path(path) : real;
}

/// A damaged trace must be reported, not passed over, so every .json file counts.
bool may_be_trace(const fs::directory_entry& entry) {
  std::error_code ignored;
  const std::string extension = lower_case(entry.path().extension().string());
  if (extension == ".json" || extension == ".trace") return !entry.is_directory(ignored) && !entry.is_other(ignored);
  if (!entry.is_regular_file(ignored)) return false;
  std::string start(40, ' ');
  std::ifstream(entry.path()).read(start.data(), static_cast<std::streamsize>(start.size()));
  return start.starts_with('{') && start.find(format_name) != std::string::npos;
}

/// Hidden files are left out: among them is the draft of an update that was killed.
std::vector<std::string> traces_in(const std::string& folder) {
  std::vector<std::string> found;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (may_be_trace(*at)) {
      found.push_back(at->path().lexically_normal().string());
    }
  }
  if (error) fail(ErrorKind::input, "cannot search '{}': {}", folder, error.message());
  if (found.empty()) fail(ErrorKind::input, "there are no traces in '{}'", folder);
  std::ranges::sort(found);
  return found;
}

std::vector<std::string> find_traces(const std::vector<std::string>& paths) {
  std::vector<std::string> traces;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code ignored;
    for (const std::string& file : fs::is_directory(path, ignored) ? traces_in(path) : std::vector{path}) {
      if (seen.insert(real_path(file)).second) traces.push_back(file);
    }
  }
  return traces;
}

/// Checks that the case had passed, though it may have failed another.
bool lost_a_check(const Checks& checks, const Snapshot& recorded, const Snapshot& now) {
  const auto lost = [&](auto passes) { return passes(recorded) && !passes(now); };
  return lost([](const Snapshot& s) { return s.passed; }) ||
         lost([&](const Snapshot& s) { return checks.pcc && s.metric("pcc") >= *checks.pcc; }) ||
         lost([&](const Snapshot& s) {
           return checks.max_ulp && s.metric("max_ulp") <= *checks.max_ulp && s.metric("nonfinite_mismatches") == 0;
         });
}

/// A limit on cycles says nothing of values, so under it alone they may change only while a check passes.
bool budget_covers(const Trace& trace, const Difference& difference, const Snapshot& now) {
  if (trace.budget.empty() || lost_a_check(trace.c.checks, trace.snapshot, now)) return false;
  return trace.budget.pcc || trace.budget.ulp || !difference.output || (now.passed && !now.metrics.empty());
}

Snapshot observe_case(const Trace& trace, Replay& outcome, const ReplayOptions& options, const Threads& host) {
  Case c = options.instead.value_or(trace.c);
  // A trace keeps to its release until it is updated.
  if (c.settings.release == Release{} && !options.update) c.settings.release = trace.c.settings.release;
  const Prepared prepared = prepare(c, host);
  Snapshot now = observe(prepared, host).snapshot;
  outcome.warnings = prepared.warnings;
  Difference& found = outcome.difference = difference(trace.snapshot, now);
  for (std::string& sentence : corrections_behind(found, prepared, trace.snapshot, now, trace.corrections, host)) {
    found.others.push_back(std::move(sentence));
  }
  return now;
}

Snapshot observe_again(const Trace& trace, Replay& outcome, const ReplayOptions& options, const Threads& host) {
  const Subject subject = trace.snapshot.subject;
  if (subject == Subject::op || options.instead) return observe_case(trace, outcome, options, host);
  if (subject == Subject::program && !options.run_program) {
    fail(ErrorKind::unsupported, "this is the trace of a ttnn program; replay it with the sfpusim command");
  }
  Snapshot now = subject == Subject::sweep ? observe_sweep(trace.c, trace.ranges, host)
                                           : observe_program(options.run_program(trace.program));
  outcome.difference = difference(trace.snapshot, now);
  return now;
}

void run_again(Trace trace, Replay& outcome, const ReplayOptions& options, const Threads& host) {
  trace.c.op.sfpi.tt_metal = options.tt_metal;
  Snapshot now = observe_again(trace, outcome, options, host);
  outcome.over_budget = over_budget(trace.budget, options.update ? now : trace.snapshot, now);
  if (!outcome.over_budget.empty()) {
    outcome.status = Status::over_budget;
  } else if ((outcome.difference.any() || !outcome.difference.tools.empty()) && options.update) {
    trace.snapshot = std::move(now);
    trace.corrections = correction_count();
    if (options.instead) {
      record(*options.instead, outcome.path, trace.budget, host);
    } else {
      save(outcome.path, trace);
    }
    outcome.status = Status::updated;
  } else if (outcome.difference.any()) {
    outcome.status = budget_covers(trace, outcome.difference, now) ? Status::within_budget : Status::changed;
  }
}

/// Adds the files of tensors that the trace reads to `data_files`.
Replay replay_one(const std::string& path, const ReplayOptions& options, const Threads& host,
                  std::set<fs::path>& data_files) {
  const auto start = std::chrono::steady_clock::now();
  Replay outcome{path};
  try {
    Trace trace = load(path);
    for (const std::string& file : data_files_of(trace.c)) {
      if (real_path(file) != real_path(path)) data_files.insert(real_path(file));
    }
    run_again(std::move(trace), outcome, options, host);
  } catch (const std::exception& problem) {
    const auto* error = dynamic_cast<const Error*>(&problem);
    if (error != nullptr && error->kind() == ErrorKind::cancelled) throw;
    outcome.status = Status::error;
    outcome.error = problem.what();
  }
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

}  // namespace

std::string_view name(Status status) {
  constexpr std::array names{"same", "within-budget", "updated", "changed", "over-budget", "error"};
  return names.at(static_cast<size_t>(status));
}

std::vector<Replay> replay(const std::vector<std::string>& paths, const ReplayOptions& options, const Threads& host) {
  const std::vector<std::string> traces = find_traces(paths);
  const Threads quiet{host.count, host.cancelled};
  std::vector<Replay> outcomes;
  std::set<fs::path> data_files;
  for (const std::string& path : traces) {
    check_cancelled(host);
    outcomes.push_back(replay_one(path, options, quiet, data_files));
    if (host.progress) host.progress(static_cast<double>(outcomes.size()) / static_cast<double>(traces.size()));
  }
  // A .json file that is some trace's input is not a damaged trace.
  std::erase_if(outcomes,
                [&](const Replay& r) { return r.status == Status::error && data_files.contains(real_path(r.path)); });
  return outcomes;
}

}  // namespace sfpusim::trace
