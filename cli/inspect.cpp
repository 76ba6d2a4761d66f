#include "inspect/inspect.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "report/inspect_report.hpp"

namespace sfpusim::cli {

Command inspect_command() {
  const auto action = [](const Arguments& arguments) {
    Shape where;
    for (const std::string& part : arguments.list("--index")) {
      where.push_back(arguments.with("--index", {part}).whole("--index", 0, max_elements).value_or(0));
    }
    const Inspection inspection = inspect(case_from(arguments), where, host_from(arguments));
    arguments.has("--json") ? print(inspect_json(inspection)) : print(inspect_text(inspection));
    return exit_passed;
  };
  return {"inspect", "Follow one element through every launch and instruction",
          case_options({{"--index", Option::Takes::one, "N",
                         "The result's element: a row-major number, or coordinates; by default the worst"}}),
          action};
}

}  // namespace sfpusim::cli
