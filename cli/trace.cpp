#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "report/trace_report.hpp"

namespace sfpusim::cli {
namespace {

using enum Option::Takes;

trace::Budget budget_from(const Arguments& arguments) {
  trace::Budget budget;
  for (const std::string& item : arguments.list("--budget")) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos) fail(ErrorKind::usage, "--budget needs pcc=P, ulp=U or cycles=N, not '{}'", item);
    budget.set(item.substr(0, equals), parse_number(item.substr(equals + 1), "--budget " + item.substr(0, equals)));
  }
  return budget;
}

int record(const Arguments& arguments) {
  const trace::Recording recording =
      trace::record(case_from(arguments), arguments.text("--output"), budget_from(arguments), host_from(arguments));
  arguments.has("--json") ? print(recording_json(recording)) : print(recording_text(recording));
  return exit_passed;
}

int replay(const Arguments& arguments) {
  if (arguments.has("--junit")) require_writable(arguments.text("--junit"));
  const std::vector<trace::Replay> replays = trace::replay(
      arguments.all("PATH"), {arguments.has("--update"), arguments.text("--tt-metal")}, host_from(arguments));
  if (arguments.has("--junit")) write_file(arguments.text("--junit"), {replay_junit(replays)});
  arguments.has("--json") ? print(replay_json(replays)) : print(replay_text(replays));

  const auto broken = std::ranges::find(replays, trace::Status::error, &trace::Replay::status);
  if (broken != replays.end()) {
    const bool named = broken->error.find(broken->path) != std::string::npos;
    fail(ErrorKind::input, "{}{}", named ? "" : broken->path + ": ", broken->error);
  }
  return std::ranges::all_of(replays, trace::passed, &trace::Replay::status) ? exit_passed : exit_failed;
}

}  // namespace

Command trace_record_command() {
  return {"trace record", "Run an op and keep its bits, accuracy and cycles in a trace",
          case_options({{"--output", one, "F.json", "The trace to write", true},
                        {"--budget", many, "NAME=LIMIT", "Let bits change within pcc=P, ulp=U or cycles=N"}}),
          record};
}

Command trace_replay_command() {
  std::vector<Option> options{{"PATH", many, "", "Traces, or folders to search for them", true},
                              {"--junit", one, "F.xml", "Also write the results as JUnit XML"},
                              {"--update", nothing, "", "Accept what changed, and rewrite those traces"}};
  for (const Option& option : case_options()) {
    if (option.name == "--threads" || option.name == "--tt-metal") options.push_back(option);
  }
  return {"trace replay", "Run traced cases again, and say what changed", options, replay};
}

}  // namespace sfpusim::cli
