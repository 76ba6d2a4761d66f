#include "report/sweep/fit.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"

namespace sfpusim::cli {
namespace {

int run_fit(const Arguments& arguments) {
  FitOptions options{.slack = arguments.number("--slack")};
  if (arguments.has("--range")) options.range = parse_sweep_range(arguments.text("--range"));
  const std::string output = arguments.text("--output");
  if (arguments.has("--output")) require_writable(output);
  const Fit result = fit(case_from(arguments), options, host_from(arguments));
  arguments.has("--json") ? print(fit_json(result)) : print(fit_text(result));
  if (arguments.has("--output")) {
    if (read_file(result.file) != result.source) {
      fail(ErrorKind::input, "{} changed during the search, so {} was not written", result.file, output);
    }
    write_file(output, {result.edited});
  }
  return sweep_failure(result.after) ? exit_failed : exit_passed;
}

}  // namespace

Command fit_command() {
  using enum Option::Takes;
  std::vector<Option> options =
      case_options({{"OP", one, "", "SFPI source, with /*fit*/ before a constant or // fit after a line of them", true},
                    {"--golden", one, "EXPR", "What the kernel should compute"},
                    {"--max-ulp", one, "U", "Fail if the fitted kernel is further than this from its golden"},
                    {"--range", one, "LO:HI", "Only the inputs from LO to HI"},
                    {"--slack", one, "U", "ULP to give up for faster loads; by default 0.125, or 0 for float32"},
                    {"--output", one, "F", "Write the edited source, which may replace the original"}});
  std::erase_if(options, [](const Option& option) {
    return option.name == "--input" || option.name == "--shape" || option.name == "--pcc" || option.name == "--tosa";
  });
  return {"fit", "Search a kernel's marked constants for the least maximum ULP", options, run_fit};
}

}  // namespace sfpusim::cli
