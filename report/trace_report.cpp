#include "report/trace_report.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/html/page.hpp"
#include "report/run_report.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

using trace::Replay;
using trace::Status;
using trace::TensorChange;
using Rows = std::vector<std::vector<std::string>>;

std::string launch_heading(const Replay& replay, const TensorChange& launch) {
  return fmt::format("first difference at launch {}, {}", replay.difference.launch_number, launch.site);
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
  if (!difference.any()) return text;
  if (difference.input) text += change_text(difference.input->site, *difference.input);
  if (difference.launch) text += change_text(launch_heading(replay, *difference.launch), *difference.launch);
  text += difference.output ? change_text("output", *difference.output) : "  output: the same bits\n";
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
            {"over_budget", replay.over_budget}};
  if (replay.difference.launch) json["launch"]["number"] = replay.difference.launch_number;
  for (const trace::FigureChange& figure : replay.difference.figures) {
    json["figures"][figure.name] = {
        {"before", json_number(figure.before)}, {"after", json_number(figure.after)}, {"changed", figure.changed}};
  }
  return json;
}

/// HTML's escapes are all valid in XML.
std::string xml(const std::string& text) { return html::Html(text).markup(); }

std::string test_case(const Replay& replay) {
  const std::string folder = std::filesystem::path(replay.path).parent_path().string();
  const std::string opening = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                          xml(folder.empty() ? "traces" : folder), xml(replay.path), replay.seconds);
  if (replay.status == Status::same) return opening + "/>\n";
  const char* tag = passed(replay.status) ? "system-out" : replay.status == Status::error ? "error" : "failure";
  const std::string attributes =
      passed(replay.status) ? "" : fmt::format(R"( type="{}" message="{}")", name(replay.status), xml(reason(replay)));
  return fmt::format("{0}>\n      <{1}{2}>{3}</{1}>\n    </testcase>\n", opening, tag, attributes,
                     xml(details(replay)));
}

}  // namespace

std::string recording_text(const trace::Recording& recording) {
  std::string text = summary_text(recording.result) + "\n";
  text += fmt::format("Recorded {}: {}, {:g} cycles per tile. A replay must {}.\n", recording.path,
                      counted(recording.result.cost.launches, "launch"), recording.result.cost.cycles_per_tile,
                      recording.budget.empty() ? "give the same bits" : "keep to the budget");
  for (const std::string& file : recording.data_files)
    text += fmt::format("It reads {}; keep the two together.\n", file);
  for (const std::string& limit : recording.over_budget) text += fmt::format("It will fail as it is: {}.\n", limit);
  return text;
}

Json recording_json(const trace::Recording& recording) {
  Json json = run_json(recording.result);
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
  const auto errors = std::ranges::count(replays, Status::error, &Replay::status);
  const auto failures = std::ssize(replays) - std::ranges::count_if(replays, trace::passed, &Replay::status) - errors;
  std::string cases;
  double seconds = 0;
  for (const Replay& replay : replays) {
    cases += test_case(replay);
    seconds += replay.seconds;
  }
  const std::string totals = fmt::format(R"(name="sfpusim" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                                         replays.size(), failures, errors, seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  </testsuite>\n"
      "</testsuites>\n",
      totals, cases);
}

}  // namespace sfpusim
