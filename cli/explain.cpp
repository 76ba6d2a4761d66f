#include "verify/explain/explain.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "report/explain_page.hpp"
#include "report/explain_report.hpp"

namespace sfpusim::cli {

Command explain_command() {
  const auto action = [](const Arguments& arguments) {
    const ExplainOptions options{.remedies = !arguments.has("--no-remedies"),
                                 .device_output = arguments.text("--device-output")};
    if (arguments.has("--device-output") && options.device_output.empty()) {
      fail(ErrorKind::usage, "--device-output is empty");
    }
    if (arguments.has("--html")) require_writable(arguments.text("--html"));
    const Threads host = host_from(arguments);
    const Prepared prepared = prepare(case_from(arguments), host);
    const Explanation explanation = explain(prepared, options, host);
    if (arguments.has("--html")) write_file(arguments.text("--html"), {explain_html(prepared, explanation, host)});
    arguments.has("--json") ? print(explain_json(explanation)) : print(explain_text(explanation));
    return exit_passed;
  };
  return {"explain", "Say why a result differs from its golden, and what would help",
          case_options({{"--device-output", Option::Takes::one, "FILE",
                         "A card's output, or values:A,B,..., to hold against the simulation"},
                        {"--no-remedies", Option::Takes::nothing, "", "Do not run the case again under other settings"},
                        {"--html", Option::Takes::one, "F", "Also write a self-contained page"}}),
          action};
}

}  // namespace sfpusim::cli
