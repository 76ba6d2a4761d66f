#include "verify/explain.hpp"

#include <nlohmann/json.hpp>

#include "arch/error.hpp"
#include "cli/command.hpp"
#include "report/explain_report.hpp"

namespace sfpusim::cli {

Command explain_command() {
  const auto action = [](const Arguments& arguments) {
    const ExplainOptions options{.remedies = !arguments.has("--no-remedies"),
                                 .device_output = arguments.text("--device-output")};
    if (arguments.has("--device-output") && options.device_output.empty()) {
      fail(ErrorKind::usage, "--device-output is empty");
    }
    const Explanation explanation = explain(case_from(arguments), options, host_from(arguments));
    arguments.has("--json") ? print(explain_json(explanation)) : print(explain_text(explanation));
    return exit_passed;
  };
  return {
      "explain", "Say why a result differs from its golden, and what would help",
      case_options({{"--device-output", Option::Takes::one, "FILE", "A card's output, to hold against the simulation"},
                    {"--no-remedies", Option::Takes::nothing, "", "Do not run the case again under other settings"}}),
      action};
}

}  // namespace sfpusim::cli
