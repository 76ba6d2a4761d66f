#include "cli/program.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/process.hpp"

namespace sfpusim::cli {
namespace {

struct PythonPackage {
  std::string interpreter = "python3";
  std::string folder;
};

PythonPackage& python_package() {
  static PythonPackage package;
  return package;
}

std::string entry_script() {
  const std::filesystem::path home = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::string& own = python_package().folder;
  if (!own.empty()) return own + "/program/__main__.py";
  for (const auto& folder : {home / "python", home.parent_path() / "share/sfpusim/python"}) {
    const std::filesystem::path script = folder / "sfpusim/program/__main__.py";
    if (exists(script)) return script;
  }
  fail(ErrorKind::unsupported,
       "ttnn programs need sfpusim's Python package, which is not beside this command. Install the wheel ('make "
       "wheel', then 'pip install dist/sfpusim-*.whl') where ttnn is, and use the sfpusim command that it brings");
}

/// Where a program runs.
std::vector<Option> target_options() {
  using enum Option::Takes;
  return {{"--python", one, "PATH", "For a ttnn program: the interpreter that has ttnn"},
          {"--simulator", one, "LIB", "For a ttnn program: another library with ttsim's interface, for the card"},
          {"--hardware", nothing, "", "For a ttnn program: use a real card"},
          {"--dispatch", one, "MODE", "For a ttnn program: slow (default) or fast"},
          {"--ignore-hazards", nothing, "", "For a ttnn program: every result is ready at once, as in ttsim"}};
}

bool is_program(const std::string& op) { return op.ends_with(".py"); }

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
  std::vector<std::string> words{python_package().interpreter, entry_script(), name};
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

}  // namespace

void set_python_package(std::string interpreter, std::string folder) {
  python_package() = {std::move(interpreter), std::move(folder)};
}

bool passes_words_on(const std::vector<std::string>& before) {
  return !before.empty() && (before[0] == "card" || std::ranges::any_of(before, is_program));
}

Command with_programs(Command command, const std::vector<std::string>& shared) {
  std::vector<std::string> for_both{"OP", "--arch", "--pcc", "--max-ulp", "--threads", "--round-inputs"};
  for_both.insert(for_both.end(), shared.begin(), shared.end());
  for (Option& option : command.options) {
    if (option.name == "OP") option.help += "; or a ttnn program, PROGRAM.py, with its own arguments after --";
  }
  const size_t own = command.options.size();
  for (const Option& option : target_options()) command.options.push_back(option);
  command.run = [name = command.name, options = command.options, for_both, own,
                 simulate = command.run](const Arguments& arguments) {
    const bool program = is_program(arguments.text("OP"));
    for (size_t i = 0; i < options.size(); ++i) {
      const std::string& option = options[i].name;
      if (!arguments.has(option) || std::ranges::count(for_both, option) > 0 || program == (i >= own)) continue;
      if (program)
        fail(ErrorKind::usage, "{} does not apply to a ttnn program, whose own arguments go after --", option);
      fail(ErrorKind::usage, "{} applies only to a ttnn program, PROGRAM.py", option);
    }
    if (program) become(python_command(name, options, arguments));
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
