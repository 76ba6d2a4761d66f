#include "verify/run.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "io/tensor_file.hpp"
#include "report/run_report.hpp"

namespace sfpusim::cli {

Command run_command() {
  const auto action = [](const Arguments& arguments) {
    const Case c = case_from(arguments);
    if (arguments.has("--output")) require_tensor_writable(arguments.text("--output"));
    const Result result = run(c, host_from(arguments));
    if (arguments.has("--output")) write_tensor(arguments.text("--output"), result.output);
    arguments.has("--json") ? print(run_json(result)) : print(run_text(result));
    return result.verdict.passed ? exit_passed : exit_failed;
  };
  return {"run", "Simulate an op and check its result",
          case_options({{"--output", Option::Takes::one, "F.npy",
                         "Save the result; float dtypes as float32. F.csv gives a table"}}),
          action};
}

}  // namespace sfpusim::cli
