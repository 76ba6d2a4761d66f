#include "inspect/doctor.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "cli/command.hpp"
#include "kernels/sfpi/sfpi.hpp"
#include "report/doctor_report.hpp"

namespace sfpusim::cli {

Command doctor_command() {
  return {"doctor",
          "Report the SFPI toolchain and the SIMD target found",
          {{"--tt-metal", Option::Takes::one, "DIR", "The folder to check; by default $TT_METAL_HOME"},
           {"--harness", Option::Takes::one, "FILE", "Also write the harness header, for building your own .elf"}},
          [](const Arguments& arguments) {
            const Checkup checkup = check_installation(arguments.text("--tt-metal"));
            if (arguments.has("--harness")) write_file(arguments.text("--harness"), {harness_text()});
            arguments.has("--json") ? print(doctor_json(checkup)) : print(doctor_text(checkup));
            // Having no toolchain is no fault.
            return checkup.toolchain && !checkup.problem.empty() ? exit_failed : exit_passed;
          }};
}

}  // namespace sfpusim::cli
