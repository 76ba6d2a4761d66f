#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "cli/command.hpp"
#include "cli/program.hpp"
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

trace::Recording record_one(const Arguments& arguments) {
  const std::string path = arguments.text("--output");
  const trace::Budget budget = budget_from(arguments);
  if (is_program(arguments.text("OP"))) {
    return trace::record_program(program_from(arguments), program_runner(arguments), path, budget);
  }
  if (!arguments.has("--sweep") && !arguments.has("--range")) {
    return trace::record(case_from(arguments), path, budget, host_from(arguments));
  }
  for (const char* option : {"--input", "--shape"}) {
    if (arguments.has(option)) fail(ErrorKind::usage, "{} does not apply to a sweep; give it a --range", option);
  }
  std::vector<SweepRange> ranges;
  for (const std::string& range : arguments.all("--range")) ranges.push_back(parse_sweep_range(range));
  return trace::record_sweep(case_from(arguments), ranges, path, budget, host_from(arguments));
}

/// Each of `given` once for each value, which is added to the name of its file.
std::vector<Arguments> for_each_value(const std::vector<Arguments>& given, const std::string& option,
                                      const std::vector<std::string>& values) {
  if (values.size() < 2) return given;
  std::vector<Arguments> more;
  for (const Arguments& arguments : given) {
    const std::filesystem::path path = arguments.text("--output");
    for (const std::string& value : values) {
      const std::string file = fmt::format("{}-{}{}", path.stem().string(), value, path.extension().string());
      more.push_back(arguments.with(option, {value}).with("--output", {path.parent_path() / file}));
    }
  }
  return more;
}

/// A --dtype that is repeated is one for each operand, so only commas make a list of them.
std::vector<Arguments> each_chip_and_dtype(const Arguments& arguments) {
  const std::vector<std::string> chips = chips_from(arguments);
  std::vector<std::string> dtypes;
  if (arguments.all("--dtype").size() == 1) {
    for (const std::string& dtype : arguments.list("--dtype")) dtypes.emplace_back(name(parse_dtype(dtype)));
  }
  return for_each_value(for_each_value({arguments}, "--arch", chips), "--dtype", dtypes);
}

int record(const Arguments& arguments) {
  const std::vector<Arguments> each = each_chip_and_dtype(arguments);
  const bool json = arguments.has("--json");
  if (each.size() == 1) {
    const trace::Recording recording = record_one(arguments);
    json ? print(recording_json(recording)) : print(recording_text(recording));
    return exit_passed;
  }
  Json document{{"traces", Json::array()}, {"unavailable", Json::array()}};
  for (const Arguments& one_of : each) {
    try {
      const trace::Recording recording = record_one(one_of);
      document["traces"].push_back(recording_json(recording));
      if (!json) print(recording_text(recording) + "\n");
    } catch (const Error& error) {
      const bool all_lacking = document["unavailable"].size() + 1 == each.size();
      if (error.kind() != ErrorKind::unsupported || all_lacking) throw;
      document["unavailable"].push_back({{"trace", one_of.text("--output")}, {"message", error.what()}});
      if (!json) print(fmt::format("Left out {}: {}\n\n", one_of.text("--output"), error.what()));
    }
  }
  if (json) print(document);
  return exit_passed;
}

int replay(const Arguments& arguments) {
  if (arguments.has("--junit")) require_writable(arguments.text("--junit"));
  const trace::ReplayOptions options{.update = arguments.has("--update"),
                                     .tt_metal = arguments.text("--tt-metal"),
                                     .run_program = program_runner(arguments)};
  const std::vector<trace::Replay> replays = trace::replay(arguments.all("PATH"), options, host_from(arguments));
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
  const Command command{
      "trace record", "Run an op, a sweep or a program, and keep its bits, accuracy and cycles in a trace",
      case_options({{"--arch", many, "CHIP,...", "By default wormhole. Several, or several dtypes, give a trace each"},
                    {"--output", one, "F.json", "The trace to write", true},
                    {"--budget", many, "NAME=LIMIT", "Let bits change within pcc=P, ulp=U or cycles=N"},
                    {"--sweep", nothing, "", "Run every input of the dtype"},
                    {"--range", many, "LO:HI", "Sweep the inputs from LO to HI"}}),
      record};
  return with_programs(command, {"--output", "--budget"}, record);
}

Command trace_replay_command() {
  std::vector<Option> options{{"PATH", many, "", "Traces, or folders to search for them", true},
                              {"--junit", one, "F.xml", "Also write the results as JUnit XML"},
                              {"--update", nothing, "", "Accept what changed, and rewrite those traces"}};
  for (const Option& option : case_options()) {
    if (option.name == "--threads" || option.name == "--tt-metal") options.push_back(option);
  }
  for (const Option& option : target_options()) {
    if (option.name != "--dispatch" && option.name != "--ignore-hazards") options.push_back(option);
  }
  return {"trace replay", "Run traced cases and programs again, and say what changed", options, replay};
}

}  // namespace sfpusim::cli
