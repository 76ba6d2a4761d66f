#include "report/trace_report.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/junit.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

using trace::Replay;
using trace::Status;
using trace::TensorChange;
using Rows = std::vector<std::vector<std::string>>;

std::string launch_heading(const Replay& replay, const TensorChange& launch) {
  if (replay.difference.subject == trace::Subject::sweep) return "first difference for " + launch.site;
  const char* step = replay.difference.subject == trace::Subject::program ? "op" : "launch";
  return fmt::format("first difference at {} {}, {}", step, replay.difference.launch_number, launch.site);
}

/// The one line that says most.
std::string reason(const Replay& replay) {
  const trace::Difference& difference = replay.difference;
  if (replay.status == Status::error) return replay.error;
  if (!replay.over_budget.empty()) return join(replay.over_budget, "; ");
  if (difference.input) return difference.input->site + " changed";
  if (difference.launch) return launch_heading(replay, *difference.launch);
  if (difference.output) return "the output changed";
  if (!difference.others.empty()) return difference.others[0];
  return difference.any() ? "the same bits, but other figures: the golden may have changed" : "";
}

std::string change_text(const std::string& heading, const TensorChange& change) {
  constexpr size_t shown = 4;
  Rows rows{{"element", "before", "after"}};
  for (const trace::SampleChange& sample : std::span(change.samples).first(std::min(shown, change.samples.size()))) {
    rows.push_back({std::to_string(sample.index), sample.before, sample.after});
  }
  return fmt::format("  {}: {}\n{}", heading, change.what, rows.size() > 1 ? table_text(rows, "rrr", 4) : "");
}

std::string figures_text(const std::vector<trace::FigureChange>& figures) {
  Rows rows{{"", "before", "after"}};
  for (const trace::FigureChange& figure : figures) {
    rows.push_back({figure.name, fmt::format("{:.9g}", figure.before),
                    figure.changed ? fmt::format("{:.9g}", figure.after) : "same"});
  }
  return table_text(rows, "lrr", 2);
}

std::string details(const Replay& replay) {
  const trace::Difference& difference = replay.difference;
  if (replay.status == Status::error) return "  " + replay.error + "\n";
  std::string text;
  for (const std::string& limit : replay.over_budget) text += "  " + limit + "\n";
  for (const std::string& tool : difference.tools) text += "  " + tool + "\n";
  for (const std::string& warning : replay.warnings) text += "  " + warning + "\n";
  if (!difference.any()) return text;
  if (difference.input) text += change_text(difference.input->site, *difference.input);
  if (difference.launch) text += change_text(launch_heading(replay, *difference.launch), *difference.launch);
  if (!difference.output) text += "  output: the same bits\n";
  if (difference.output && difference.subject == trace::Subject::op) text += change_text("output", *difference.output);
  for (const std::string& other : difference.others) text += "  " + other + "\n";
  return text + figures_text(difference.figures);
}

Json change_json(const std::optional<TensorChange>& change) {
  if (!change) return nullptr;
  Json json{{"site", change->site}, {"message", change->what}, {"samples", Json::array()}};
  for (const trace::SampleChange& sample : change->samples) {
    json["samples"].push_back({{"index", sample.index}, {"before", sample.before}, {"after", sample.after}});
  }
  return json;
}

Json one_json(const Replay& replay) {
  Json json{{"path", replay.path},
            {"status", name(replay.status)},
            {"passed", passed(replay.status)},
            {"message", reason(replay)},
            {"input", change_json(replay.difference.input)},
            {"launch", change_json(replay.difference.launch)},
            {"output", change_json(replay.difference.output)},
            {"figures", Json::object()},
            {"notes", replay.difference.others},
            {"warnings", replay.warnings},
            {"over_budget", replay.over_budget}};
  for (const std::string& tool : replay.difference.tools) json["notes"].push_back(tool);
  if (replay.difference.launch) json["launch"]["number"] = replay.difference.launch_number;
  for (const trace::FigureChange& figure : replay.difference.figures) {
    json["figures"][figure.name] = {
        {"before", json_number(figure.before)}, {"after", json_number(figure.after)}, {"changed", figure.changed}};
  }
  return json;
}

JunitCase junit_case(const Replay& replay) {
  using enum JunitCase::Outcome;
  const std::string folder = std::filesystem::path(replay.path).parent_path().string();
  const auto outcome = trace::passed(replay.status) ? passed : replay.status == Status::error ? error : failure;
  return {folder.empty() ? "traces" : folder, replay.path,    replay.seconds, outcome,
          std::string(name(replay.status)),   reason(replay), details(replay)};
}

/// For a sweep or a program, whose trace holds no one result.
std::string snapshot_text(const trace::Snapshot& snapshot) {
  const std::map<std::string, std::string_view> labels{{"pcc", "PCC"},
                                                       {"max_ulp", "max ULP"},
                                                       {"relative_error", "relative error"},
                                                       {"nonfinite_mismatches", "NaN and infinity mismatches"},
                                                       {"correctly_rounded", "correctly rounded results"}};
  std::vector<std::string> figures;
  for (const auto& [key, value] : snapshot.metrics) figures.push_back(fmt::format("{}: {:.7g}", labels.at(key), value));
  return hanging(snapshot.passed ? "PASS" : "FAIL", figures.empty() ? "no result was read back" : join(figures), 6);
}

}  // namespace

std::string recording_text(const trace::Recording& recording) {
  const trace::Snapshot& snapshot = recording.snapshot;
  const bool single = snapshot.subject == trace::Subject::op;
  const std::string steps = single ? counted(recording.result.cost.launches, "launch")
                            : snapshot.subject == trace::Subject::sweep ? "a sweep"
                                                                        : counted(snapshot.launches.size(), "op");
  std::string text = single ? summary_text(recording.result) + "\n" : snapshot_text(snapshot);
  for (const std::string& warning : recording.result.verdict.warnings) text += hanging("Warning", warning, 9);
  text += fmt::format("Recorded {}: {}, {:.10g} {}. A replay must {}.\n", recording.path, steps,
                      snapshot.cycles_per_tile, cycles_words(snapshot.subject),
                      recording.budget.empty() ? "give the same bits" : "keep to the budget");
  for (const std::string& file : recording.data_files)
    text += fmt::format("It reads {}; keep the two together.\n", file);
  for (const std::string& limit : recording.over_budget) text += fmt::format("It will fail as it is: {}.\n", limit);
  return text;
}

Json recording_json(const trace::Recording& recording) {
  const trace::Snapshot& snapshot = recording.snapshot;
  Json json = snapshot.subject == trace::Subject::op ? run_json(recording.result) : Json{{"passed", snapshot.passed}};
  for (const auto& [name, value] : snapshot.metrics) json.emplace(name, json_number(value));
  json.emplace(std::string(cycles_name(snapshot.subject)), snapshot.cycles_per_tile);
  json["trace"] = recording.path;
  json["data_files"] = recording.data_files;
  json["over_budget"] = recording.over_budget;
  return json;
}

std::string replay_text(std::span<const Replay> replays) {
  std::string text;
  std::map<Status, size_t> counts;
  for (const Replay& replay : replays) {
    text += fmt::format("{:<13} {}\n{}", name(replay.status), replay.path, details(replay));
    ++counts[replay.status];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) parts.push_back(fmt::format("{} {}", count, name(status)));
  text += fmt::format("\n{}: {}\n", counted(replays.size(), "trace"), join(parts));
  if (counts.contains(Status::changed)) text += "If the change is meant, accept it with --update.\n";
  if (counts.contains(Status::over_budget)) text += "To change a budget, edit its trace or record it again.\n";
  return text;
}

Json replay_json(std::span<const Replay> replays) {
  Json json{{"passed", std::ranges::all_of(replays, trace::passed, &Replay::status)}, {"traces", Json::array()}};
  for (const Replay& replay : replays) json["traces"].push_back(one_json(replay));
  return json;
}

std::string replay_junit(std::span<const Replay> replays) {
  std::vector<JunitCase> cases(replays.size());
  std::ranges::transform(replays, cases.begin(), junit_case);
  return junit_text(cases);
}

}  // namespace sfpusim
