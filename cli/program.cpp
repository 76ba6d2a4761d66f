#include "cli/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "arch/board.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "base/process.hpp"
#include "io/tensor_file.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "kernels/language/ttnn/session.hpp"
#include "kernels/sfpi/python.hpp"
#include "verify/run.hpp"

namespace sfpusim::cli {
namespace {

std::string entry_script() {
  if (const std::filesystem::path script = sfpi::python_entry_script(); !script.empty()) return script;
  fail(ErrorKind::unsupported,
       "ttnn programs need sfpusim's Python package, which is not beside this command. Install the wheel ('make "
       "wheel', then 'pip install dist/sfpusim-*.whl') where ttnn is, and use the sfpusim command that it brings");
}

std::string checked_value(const Arguments& arguments, const std::string& option) {
  if (option == "--pcc" || option == "--max-ulp") {
    const Checks checks = read_checks(arguments);
    return fmt::format("{}", (option == "--pcc" ? checks.pcc : checks.max_ulp).value_or(0));
  }
  if (option == "--threads") return std::to_string(host_from(arguments).count);
  if (arguments.text(option).empty()) fail(ErrorKind::usage, "{} is empty", option);
  if (option == "--html" || option == "--timeline") require_writable(arguments.text(option));
  return arguments.text(option);
}

std::vector<std::string> python_command(const std::string& name, const std::vector<Option>& options,
                                        const Arguments& arguments) {
  std::vector<std::string> words{sfpi::python_package().interpreter, entry_script(), name};
  for (const Option& option : options) {
    if (!arguments.has(option.name)) continue;
    if (option.takes == Option::Takes::nothing) {
      words.push_back(option.name);
    } else if (option.name == "--python") {
      words[0] = checked_value(arguments, option.name);
    } else {
      words.push_back((option.name == "OP" ? "--program" : option.name) + "=" + checked_value(arguments, option.name));
    }
  }
  if (arguments.has("--json")) words.emplace_back("--json");
  words.emplace_back("--");
  for (const std::string& word : arguments.all("--")) words.push_back(word);
  return words;
}

[[noreturn]] void become(std::vector<std::string> words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  execvp(list[0], list.data());
  fail(ErrorKind::input, "cannot start {}: {}. Name a Python that has ttnn with --python", words[0],
       std::generic_category().message(errno));
}

/// Only a program is looked into on the card, so an op of ttnn's is written as one. Python removes its folder.
[[noreturn]] void become_op(const std::string& name, std::vector<Option> options, const std::vector<std::string>& taken,
                            const Arguments& arguments) {
  const Prepared prepared = prepare(case_from(arguments));
  const ScratchFolder scratch({});
  write_file(scratch.path() / "request", {ttnn_request(prepared.op)});
  for (size_t i = 0; i < prepared.inputs.size(); ++i) {
    write_npy(scratch.path() / fmt::format("{}.npy", i), prepared.inputs[i]);
  }
  std::erase_if(options, [&](const Option& option) { return std::ranges::count(taken, option.name) == 0; });
  const Arguments changed =
      arguments.with("OP", {scratch.path() / "op.py"}).with("--python", {language::ttnn_interpreter()});
  std::vector<std::string> words = python_command(name, options, changed);
  words.insert(words.end() - 1, "--write-program");
  become(std::move(words));
}

/// A golden or a check of the user's own is one that a program cannot be given.
bool suits_a_program(const std::string& command, const Arguments& arguments) {
  const auto given = [&](const char* option) { return arguments.has(option); };
  if (command == "run" || std::ranges::any_of(std::array{"--golden", "--device-output", "--tosa"}, given)) return false;
  const Case c = case_from(arguments);
  return comes_from_ttnn(c.op, c.settings);
}

}  // namespace

std::vector<Option> target_options() {
  using enum Option::Takes;
  return {{"--python", one, "PATH", "For a ttnn program: the interpreter that has ttnn"},
          {"--simulator", one, "LIB", "For a ttnn program: another library with ttsim's interface, for the card"},
          {"--hardware", nothing, "", "For a ttnn program: use a real card"},
          {"--dispatch", one, "MODE", "For a ttnn program: slow (default) or fast"},
          {"--ignore-hazards", nothing, "", "For a ttnn program: every result is ready at once, as in ttsim"}};
}

bool is_program(const std::string& op) { return op.ends_with(".py"); }

std::vector<std::string> chips_from(const Arguments& arguments) {
  std::vector<std::string> chips;
  const auto add = [&](const std::string& chip) {
    if (std::ranges::count(chips, chip) == 0) chips.push_back(chip);
  };
  for (const std::string& item : arguments.list("--arch")) {
    if (item == "all") {
      if (!is_program(arguments.text("OP"))) add("grayskull");
      add("wormhole");
      add("blackhole");
    } else {
      const std::string chip(name(parse_arch(item)));
      add(board_cores(item) != 0 ? lower_case(item) : chip);
    }
  }
  return chips;
}

ProgramRun program_from(const Arguments& arguments) {
  const std::vector<std::string> chips = chips_from(arguments);
  return {arguments.text("OP"),
          arguments.all("--"),
          chips.empty() ? "wormhole" : chips[0],
          read_checks(arguments),
          arguments.has("--round-inputs"),
          arguments.has("--ignore-hazards"),
          arguments.text("--dispatch")};
}

ProgramRunner program_runner(const Arguments& arguments, bool explain) {
  return [arguments, explain](const ProgramRun& run) {
    std::vector<Option> where = target_options();
    std::erase_if(where, [](const Option& o) { return o.name == "--dispatch" || o.name == "--ignore-hazards"; });
    where.push_back({"--threads"});
    const ScratchFolder scratch(std::filesystem::temp_directory_path());
    const std::string answer = scratch.path() / "answer.json";
    std::vector<std::string> own{"--program=" + run.path, "--arch=" + run.arch, "--answer=" + answer};
    if (run.checks.pcc) own.push_back(fmt::format("--pcc={}", *run.checks.pcc));
    if (run.checks.max_ulp) own.push_back(fmt::format("--max-ulp={}", *run.checks.max_ulp));
    if (run.round_inputs) own.emplace_back("--round-inputs");
    if (run.ignore_hazards) own.emplace_back("--ignore-hazards");
    if (!run.dispatch.empty()) own.push_back("--dispatch=" + run.dispatch);
    if (explain) own.emplace_back("--no-remedies");
    std::vector<std::string> words =
        python_command(explain ? "explain" : "run", where, arguments.with("--", run.arguments).with("--json", {"1"}));
    words.insert(std::ranges::find(words, "--"), own.begin(), own.end());
    const ProcessOutcome outcome = run_process(words);
    if (std::filesystem::exists(answer)) return parse_json(read_file(answer), "the program's report");
    constexpr std::string_view opening = "sfpusim: ";
    const size_t start = outcome.output.rfind(opening);
    std::string message = start == std::string::npos ? outcome.output : outcome.output.substr(start + opening.size());
    fail(ErrorKind::input, "{}", message.erase(message.find_last_not_of('\n') + 1));
  };
}

bool passes_words_on(const std::vector<std::string>& before) {
  return !before.empty() && (before[0] == "card" || std::ranges::any_of(before, is_program));
}

Command with_programs(Command command, const std::vector<std::string>& shared,
                      const std::function<int(const Arguments&)>& run_program) {
  std::vector<std::string> for_both{"OP", "--arch", "--pcc", "--max-ulp", "--threads", "--round-inputs", "--python"};
  for_both.insert(for_both.end(), shared.begin(), shared.end());
  for (Option& option : command.options) {
    if (option.name == "OP") option.help += "; or a ttnn program, PROGRAM.py, with its own arguments after --";
  }
  const size_t own = command.options.size();
  std::ranges::copy_if(target_options(), std::back_inserter(command.options),
                       [](const Option& option) { return option.name != "--python"; });
  command.run = [name = command.name, options = command.options, for_both, own, run_program,
                 simulate = command.run](const Arguments& arguments) {
    const bool program = is_program(arguments.text("OP"));
    for (size_t i = 0; i < options.size(); ++i) {
      const std::string& option = options[i].name;
      if (!arguments.has(option) || std::ranges::count(for_both, option) > 0 || program == (i >= own)) continue;
      if (program)
        fail(ErrorKind::usage, "{} does not apply to a ttnn program, whose own arguments go after --", option);
      fail(ErrorKind::usage, "{} applies only to a ttnn program, PROGRAM.py", option);
    }
    if (program && run_program) return run_program(arguments);
    if (program) become(python_command(name, options, arguments));
    if (!run_program && suits_a_program(name, arguments)) become_op(name, options, for_both, arguments);
    return simulate(arguments);
  };
  return command;
}

Command card_command() {
  std::vector<Option> options = target_options();
  options.push_back({"--arch", Option::Takes::one, "CHIP", "wormhole (default), blackhole, n150, n300, p100 or p150"});
  options.push_back({"--threads", Option::Takes::one, "N", "Host threads; by default the card starts none"});
  return {"card", "Run the command after -- with the virtual card under ttnn, or print its environment with --json",
          options,
          [options](const Arguments& arguments) -> int { become(python_command("card", options, arguments)); }};
}

Command diff_command() {
  using enum Option::Takes;
  const std::vector<Option> options{
      {"OLD", one, "", "The Python of one installation of ttnn", true},
      {"NEW", one, "", "The Python of the other", true},
      {"OP", many, "", "ttnn's names of element-wise ops; by default all"},
      {"--arch", many, "CHIP,...", "By default wormhole and blackhole"},
      {"--dtype", many, "DTYPE,...", "bfloat16 (default), float32 or int32"},
      {"--markdown", one, "F", "Also write it for a pull request; '-' is standard output"},
      {"--junit", one, "F.xml", "Also write it as JUnit XML"},
      {"--threads", one, "N", "Processes at a time; by default one for each processor"}};
  return {"diff", "Say which element-wise ops changed between two installations of ttnn", options,
          [](const Arguments& arguments) -> int {
            if (arguments.text("--markdown") == "-" && arguments.has("--json")) {
              fail(ErrorKind::usage, "only one format can go to standard output");
            }
            std::vector<std::string> words =
                python_command("diff", {{"--markdown"}, {"--junit"}, {"--threads"}}, arguments);
            std::vector<std::string> own;
            for (const char* file : {"--markdown", "--junit"}) {
              if (arguments.has(file) && arguments.text(file) != "-") require_writable(arguments.text(file));
            }
            for (const char* list : {"--arch", "--dtype"}) {
              if (arguments.has(list)) own.push_back(list + ("=" + join(arguments.list(list), ",")));
            }
            words.insert(words.end() - 1, own.begin(), own.end());
            words.insert(words.end(), {arguments.text("OLD"), arguments.text("NEW")});
            std::ranges::copy(arguments.all("OP"), std::back_inserter(words));
            if (sfpi::python_package().folder.empty()) words[0] = arguments.text("NEW");
            become(words);
          }};
}

Json check_ttnn(const Arguments& arguments) {
  std::string problem;
  try {
    const ProcessOutcome outcome = run_process(python_command("doctor", target_options(), arguments));
    Json found = Json::parse(outcome.output, nullptr, false);
    if (outcome.succeeded && found.is_object()) return found;
    problem = outcome.output;
  } catch (const Error& error) {
    if (arguments.has("--python")) throw;
    problem = error.what();
  }
  return {{"python", nullptr}, {"installed", false}, {"version", nullptr}, {"ready", false}, {"problem", problem}};
}

}  // namespace sfpusim::cli
