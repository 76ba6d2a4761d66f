// A command, described as data. Only cli/app.cpp sees the parsing library, whose header is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "verify/json.hpp"

namespace sfpusim::cli {

enum ExitStatus : int { exit_passed = 0, exit_failed = 1, exit_bad_input = 2 };

struct Option {
  enum class Takes { nothing, one, many };

  std::string name;  ///< "--arch", "-I", or "OP" for a positional.
  Takes takes = Takes::one;
  std::string value_name;
  std::string help;
  bool required = false;
};

/// What the user typed, by Option::name. Conversions name the option when they fail.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> given) : given_(std::move(given)) {}

  [[nodiscard]] bool has(const std::string& name) const { return given_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  /// Empty if it was not given.
  [[nodiscard]] std::string text(const std::string& name) const;
  /// Every value, split at commas.
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  [[nodiscard]] std::optional<double> number(const std::string& name) const;
  [[nodiscard]] std::optional<uint64_t> whole(const std::string& name, uint64_t least, uint64_t most) const;
  /// A copy in which `name` has these values, or is absent if there are none.
  [[nodiscard]] Arguments with(const std::string& name, std::vector<std::string> values) const;

 private:
  std::map<std::string, std::vector<std::string>> given_;
};

struct Command {
  std::string name;  ///< "run", or "trace record".
  std::string summary;
  std::vector<Option> options;  ///< Every command also takes --json.
  std::function<int(const Arguments&)> run;
};

/// cli/app.cpp lists these.
Command run_command();
Command explain_command();
Command card_command();
Command inspect_command();
Command rng_command();
Command list_command();
Command show_command();
Command doctor_command();
Command sweep_command();
Command merge_command();
Command compare_command();
Command diff_command();
Command exec_command();
Command verify_command();
Command trace_record_command();
Command trace_replay_command();
Command cycles_command();
Command fit_command();

/// A number, or arithmetic such as 1/3 or 2**-8. The error names `what`.
double parse_number(const std::string& text, const std::string& what);

/// OP and the options that make a Case, then `extra`. One of `extra` replaces the option of its name.
std::vector<Option> case_options(const std::vector<Option>& extra = {});
Case case_from(const Arguments& arguments);
Checks read_checks(const Arguments& arguments);

/// `case_options` for several OPs, each with its own --init and --call, and for lists of values in -D.
std::vector<Option> kernel_list_options(const std::vector<Option>& extra);
std::vector<OpSource> kernels_from(const Arguments& arguments);

/// --threads, and a progress bar if standard error is a terminal.
Threads host_from(const Arguments& arguments);

/// To standard output.
void print(const std::string& text);
void print(const Json& json);

}  // namespace sfpusim::cli
