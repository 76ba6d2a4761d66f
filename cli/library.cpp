// `list` and `show`.
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "report/library_report.hpp"

namespace sfpusim::cli {

Command list_command() {
  return {"list", "List the built-in ops", {}, [](const Arguments& arguments) {
            arguments.has("--json") ? print(list_json()) : print(list_text());
            return exit_passed;
          }};
}

Command show_command() {
  return {"show", "Print an op's documentation, graph and assembly", case_options(), [](const Arguments& arguments) {
            const Description description = describe(case_from(arguments));
            arguments.has("--json") ? print(description_json(description)) : print(description_text(description));
            return exit_passed;
          }};
}

}  // namespace sfpusim::cli
