#include "inspect/cycles.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "report/cycles_report.hpp"

namespace sfpusim::cli {
namespace {

int cycles(const Arguments& arguments) {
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
  return {"cycles", "Count an op's cycles per tile, and list its stalls and hazards", case_options(), cycles};
}

}  // namespace sfpusim::cli
