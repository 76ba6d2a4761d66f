#include "verify/rng/rng.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "io/tensor_file.hpp"
#include "report/rng_report.hpp"

namespace sfpusim::cli {
namespace {

int rng(const Arguments& arguments) {
  Case c = case_from(arguments);
  if (const std::optional<uint64_t> samples = arguments.whole("--samples", 0, max_elements)) {
    if (c.shape) fail(ErrorKind::usage, "give --samples or --shape, not both");
    c.shape = Shape{(*samples + tile_side - 1) / tile_side, tile_side};
  }
  RngOptions options{arguments.number("--low"), arguments.number("--high")};
  options.false_alarm = arguments.number("--false-alarm").value_or(options.false_alarm);
  if (arguments.has("--html")) require_writable(arguments.text("--html"));
  if (arguments.has("--output")) require_tensor_writable(arguments.text("--output"));
  const RngResult result = test_rng(c, options, host_from(arguments));
  if (arguments.has("--html")) write_file(arguments.text("--html"), {rng_html(result)});
  if (arguments.has("--output")) write_tensor(arguments.text("--output"), result.run.output);
  arguments.has("--json") ? print(rng_json(result)) : print(rng_text(result));
  return result.passed ? exit_passed : exit_failed;
}

}  // namespace

Command rng_command() {
  constexpr auto one = Option::Takes::one;
  std::vector<Option> options = case_options({
      {"--low", one, "A", "The range is [A, B); by default the op's own"},
      {"--high", one, "B", "The end that the range leaves out"},
      {"--samples", one, "N", "Instead of --shape; rounded up to a multiple of 32. The default is 2^20"},
      {"--false-alarm", one, "RATE", "How often a perfect generator may fail; the default is 1e-6"},
      {"--html", one, "F", "Draw the histogram and the lane correlation"},
      {"--output", one, "F.npy", "Save the samples"},
  });
  std::erase_if(options, [](const Option& option) {
    return option.name == "--golden" || option.name == "--pcc" || option.name == "--max-ulp" ||
           option.name == "--tosa" || option.name == "--raw";
  });
  return {"rng", "Test the range, the distribution and the independence of a random op", std::move(options), rng};
}

}  // namespace sfpusim::cli
