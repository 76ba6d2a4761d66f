#include "cli/app.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "base/float_mode.hpp"
#include "base/names.hpp"
#include "base/simd.hpp"
#include "base/version.hpp"
#include "cli/command.hpp"
#include "cli/program.hpp"

namespace sfpusim::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector<Command> commands;
  commands.push_back(with_programs(run_command()));
  commands.push_back(with_programs(explain_command(), {"--no-remedies", "--html"}));
  commands.push_back(card_command());
  commands.push_back(inspect_command());
  commands.push_back(rng_command());
  commands.push_back(compare_command());
  commands.push_back(sweep_command());
  commands.push_back(merge_command());
  commands.push_back(fit_command());
  commands.push_back(list_command());
  commands.push_back(show_command());
  commands.push_back(doctor_command());
  commands.push_back(verify_command());
  commands.push_back(trace_record_command());
  commands.push_back(trace_replay_command());
  commands.push_back(diff_command());
  commands.push_back(exec_command());
  commands.push_back(with_programs(cycles_command(), {"--timeline"}));
  for (Command& command : commands) {
    command.options.push_back({"--json", Option::Takes::nothing, "", "Print one JSON document"});
  }
  return commands;
}

void declare(CLI::App& app, const Option& option) {
  const bool flag = option.takes == Option::Takes::nothing;
  CLI::Option* added = flag ? app.add_flag(option.name) : app.add_option(option.name);
  added->description(option.help)->required(option.required);
  if (flag) return;
  added->type_name(option.value_name);
  if (option.takes == Option::Takes::many) {
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (option.name[0] != '-') added->expected(1, -1)->allow_extra_args();
  }
}

std::map<std::string, std::string> group_summaries() {
  return {{"trace", "Record a result, and replay it in CI: trace record, trace replay"}};
}

/// "trace record" is the subcommand `record` of `trace`.
CLI::App* declare(CLI::App& root, const Command& command) {
  CLI::App* parent = &root;
  std::string name = command.name;
  if (const size_t space = name.find(' '); space != std::string::npos) {
    const std::string group = name.substr(0, space);
    name.erase(0, space + 1);
    const auto found = root.get_subcommands([&](CLI::App* app) { return app->get_name() == group; });
    parent = found.empty() ? root.add_subcommand(group, group_summaries().at(group))->require_subcommand(1) : found[0];
  }
  return parent->add_subcommand(name, command.summary);
}

Arguments collect(const CLI::App& app, const Command& command) {
  std::map<std::string, std::vector<std::string>> given;
  for (const Option& option : command.options) {
    const CLI::Option* parsed = app.get_option(option.name);
    if (parsed->count() > 0) given[option.name] = parsed->results();
  }
  return Arguments(std::move(given));
}

/// The parser's own message for a misspelt word would be about whatever is missing as a result.
void refuse_unknown(const std::vector<std::string>& words, const std::vector<Command>& commands) {
  std::vector<std::string> known;
  for (const Command& command : commands) {
    const std::string first = command.name.substr(0, command.name.find(' '));
    if (first == words[0]) return;
    known.push_back(first);
  }
  if (words[0].starts_with('-')) return;
  fail(ErrorKind::usage, "unknown command '{}'{}", words[0], suggestion(words[0], known));
}

void refuse_extras(const std::vector<std::string>& extras, const Command& command) {
  if (extras.empty()) return;
  const auto option =
      std::find_if(extras.begin(), extras.end(), [](const auto& word) { return word.starts_with("--"); });
  if (option == extras.end() && extras[0].size() > 1 && extras[0][0] == '-') {
    fail(ErrorKind::usage, "'{0}' is taken for an option; if it is an expression, put it in brackets: '({0})'",
         extras[0]);
  }
  if (option == extras.end()) fail(ErrorKind::usage, "unexpected argument '{}' for '{}'", extras[0], command.name);
  std::vector<std::string> known;
  known.reserve(command.options.size());
  for (const Option& candidate : command.options) known.push_back(candidate.name);
  const std::string name = option->substr(0, option->find('='));
  fail(ErrorKind::usage, "'{}' has no option {}{}", command.name, name, suggestion(name, known));
}

/// Takes "--" and the words after it out of `words`, if they are another program's.
std::vector<std::string> take_passed_on(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end() || !passes_words_on({words.begin(), dashes})) return {};
  std::vector<std::string> rest(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return rest;
}

int dispatch(std::vector<std::string> words) {
  const std::vector<std::string> passed_on = take_passed_on(words);
  const std::vector<Command> commands = all_commands();
  CLI::App root("Simulates Tenstorrent's Tensix cores, and explains its results.", "sfpusim");
  root.set_version_flag("--version", fmt::format("sfpusim {}", version()));
  root.require_subcommand(1);
  root.footer("Exit status: 0 done and passed, 1 a check failed, 2 bad usage or input.");
  std::vector<CLI::App*> apps;
  for (const Command& command : commands) {
    apps.push_back(declare(root, command)->allow_extras());
    // Declaring every command's options would take longer than a small run does.
    if (words.empty() || !command.name.starts_with(words[0])) continue;
    for (const Option& option : command.options) declare(*apps.back(), option);
  }
  // The commands have inherited the footer by now.
  root.footer(root.get_footer() +
              "\nExample: sfpusim explain 'log(mul(x, recip(rsub(x, 1))))' --input uniform:0.01:0.99");
  if (words.empty()) {
    std::fputs(root.help().c_str(), stderr);
    return exit_bad_input;
  }
  refuse_unknown(words, commands);
  try {
    root.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    for (const std::string& word : words) {
      if (word.starts_with("-h") && word.find('(') != std::string::npos) refuse_extras({word}, {});  // -hardtanh(x)
    }
    return root.exit(request);
  } catch (const CLI::RequiredError&) {
    for (size_t i = 0; i < commands.size(); ++i) refuse_extras(apps[i]->remaining(), commands[i]);
    throw;
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (!apps[i]->parsed()) continue;
    refuse_extras(apps[i]->remaining(), commands[i]);
    simd_target();
    return commands[i].run(collect(*apps[i], commands[i]).with("--", passed_on));
  }
  fail(ErrorKind::usage, "no command was given; see sfpusim --help");
}

}  // namespace

int main(const std::vector<std::string>& words) {
  const DefaultFloatMode mode;
  try {
    return dispatch(words);
  } catch (const std::bad_alloc&) {
    std::fputs("sfpusim: there is not enough memory for tensors of this size\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sfpusim: %s\n", error.what());
  }
  return exit_bad_input;
}

}  // namespace sfpusim::cli
