#include "inspect/cycles.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "cli/command.hpp"
#include "report/cycles_report.hpp"

namespace sfpusim::cli {
namespace {

int cycles(const Arguments& arguments) {
  if (arguments.has("--timeline")) fail(ErrorKind::usage, "--timeline applies only to a ttnn program, PROGRAM.py");
  const Cycles counted = count_cycles(case_from(arguments), host_from(arguments));
  if (arguments.has("--json")) {
    print(cycles_json(counted));
  } else {
    print(cycles_text(counted));
  }
  return exit_passed;
}

}  // namespace

Command cycles_command() {
  std::vector<Option> options = case_options();
  options.push_back({"--timeline", Option::Takes::one, "F.json", "For a ttnn program: write a trace for Perfetto"});
  return {"cycles", "Count an op's cycles per tile with its stalls and hazards, or the cycles of a program's ops",
          options, cycles};
}

}  // namespace sfpusim::cli
