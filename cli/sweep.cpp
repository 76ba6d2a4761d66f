#include "verify/sweep/sweep.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "report/sweep/report.hpp"
#include "report/sweep/side_by_side.hpp"

namespace sfpusim::cli {
namespace {

Option html_option() { return {"--html", Option::Takes::one, "F", "Also write a self-contained page"}; }

int report(const Sweep& result, const Arguments& arguments) {
  if (arguments.has("--html")) write_file(arguments.text("--html"), {sweep_html(result)});
  if (arguments.has("--shard") && !arguments.has("--output")) {
    print(part_text(result));
  } else {
    arguments.has("--json") ? print(sweep_json(result)) : print(sweep_text(result));
  }
  return sweep_failure(result) ? exit_failed : exit_passed;
}

int report(const std::vector<SweptKernel>& kernels, const Arguments& arguments) {
  if (arguments.has("--html")) write_file(arguments.text("--html"), {side_by_side_html(kernels)});
  arguments.has("--json") ? print(side_by_side_json(kernels)) : print(side_by_side_text(kernels));
  const auto fails = [](const SweptKernel& each) { return sweep_failure(each.sweep).has_value(); };
  return std::ranges::any_of(kernels, fails) ? exit_failed : exit_passed;
}

int run_sweep(const Arguments& arguments) {
  std::vector<SweepRange> ranges;
  for (const std::string& range : arguments.all("--range")) ranges.push_back(parse_sweep_range(range));
  const Shard shard = arguments.has("--shard") ? parse_shard(arguments.text("--shard")) : Shard();
  for (const char* option : {"--output", "--html"}) {
    if (arguments.has(option)) require_writable(arguments.text(option));
  }

  Case c = case_from(arguments);
  const std::vector<OpSource> kernels = kernels_from(arguments);
  if (kernels.size() > 1 || arguments.has("--weights")) {
    if (arguments.has("--shard") || arguments.has("--output")) {
      fail(ErrorKind::usage, "--shard and --output take one kernel, and no --weights");
    }
    std::vector<Input> weights;
    for (const std::string& spec : arguments.all("--weights")) weights.push_back({spec});
    return report(side_by_side(c, kernels, ranges, weights, {}, host_from(arguments)), arguments);
  }
  c.op = kernels[0];
  const Sweep result = sweep(c, ranges, shard, host_from(arguments));
  if (arguments.has("--output")) write_file(arguments.text("--output"), {part_text(result)});
  return report(result, arguments);
}

int run_merge(const Arguments& arguments) {
  std::vector<PartFile> parts;
  for (const std::string& path : arguments.all("PART")) parts.push_back({path, read_file(path)});
  return report(merge_parts(parts), arguments);
}

}  // namespace

Command sweep_command() {
  using enum Option::Takes;
  std::vector<Option> options = kernel_list_options(
      {{"--golden", one, "EXPR", "What to check against; by default the op's exact meaning"},
       {"--max-ulp", one, "U", "Fail if a result is further than this from its golden"},
       {"--range", many, "LO:HI", "Only the inputs from LO to HI. Give it once, or once for each operand"},
       {"--weights", many, "SPEC", "Also weigh the errors by this tensor, as --input names one"},
       {"--shard", one, "I/N", "Run one of N shares, and write its part for 'merge'"},
       {"--output", one, "F", "Where to write the part; with --shard, standard output by default"},
       html_option()});
  std::erase_if(options, [](const Option& option) {
    return option.name == "--input" || option.name == "--shape" || option.name == "--pcc" || option.name == "--tosa";
  });
  return {"sweep", "Run every input of a dtype, and give ULP statistics", options, run_sweep};
}

Command merge_command() {
  return {
      "merge",
      "Join the parts of a sweep into its whole result",
      {{"PART", Option::Takes::many, "", "The files that 'sweep --shard' wrote, in any order", true}, html_option()},
      run_merge};
}

}  // namespace sfpusim::cli
