#include "inspect/doctor.hpp"

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "cli/command.hpp"
#include "cli/program.hpp"
#include "kernels/sfpi/sfpi.hpp"
#include "report/doctor_report.hpp"

namespace sfpusim::cli {

Command doctor_command() {
  return {"doctor",
          "Report the SFPI toolchain, the ttnn and the SIMD target found",
          {{"--tt-metal", Option::Takes::one, "DIR", "The folder to check; by default $TT_METAL_HOME"},
           {"--python", Option::Takes::one, "PATH", "The interpreter whose ttnn to check"},
           {"--harness", Option::Takes::one, "FILE", "Also write the harness header, for building your own .elf"}},
          [](const Arguments& arguments) {
            const Checkup checkup = check_installation(arguments.text("--tt-metal"));
            if (arguments.has("--harness")) write_file(arguments.text("--harness"), {harness_text()});
            const Json ttnn = check_ttnn(arguments);
            arguments.has("--json") ? print(doctor_json(checkup, ttnn)) : print(doctor_text(checkup) + ttnn_text(ttnn));
            // Having no toolchain, or no ttnn, is no fault.
            const bool ttnn_fails = ttnn.at("installed") && !ttnn.at("ready");
            return ttnn_fails || (checkup.toolchain && !checkup.problem.empty()) ? exit_failed : exit_passed;
          }};
}

}  // namespace sfpusim::cli
