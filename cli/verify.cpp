#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "report/tosa_report.hpp"

namespace sfpusim::cli {

Command verify_command() {
  const auto action = [](const Arguments& arguments) {
    const tosa::FileVerdict verdict = tosa::verify_files({arguments.text("--config"), arguments.text("--reference"),
                                                          arguments.text("--implementation"),
                                                          arguments.text("--bounds"), arguments.text("--tensor")});
    arguments.has("--json") ? print(tosa_json(verdict)) : print(tosa_text(verdict));
    return verdict.outcome.passed ? exit_passed : exit_failed;
  };
  using enum Option::Takes;
  return {"verify",
          "Check a result in a file by TOSA's rules",
          {{"--config", one, "F.json", "TOSA's compliance config, or a desc.json", true},
           {"--reference", one, "F.npy", "The precise result; float64 for a float type", true},
           {"--implementation", one, "F.npy", "The result to check", true},
           {"--bounds", one, "F.npy", "For ABS_ERROR, DOT_PRODUCT, FP_SPECIAL and RESCALE_INEXACT"},
           {"--tensor", one, "NAME", "Which of the config's tensors this is, if it has several"}},
          action};
}

}  // namespace sfpusim::cli
