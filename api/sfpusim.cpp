#include "api/sfpusim/sfpusim.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "arch/board.hpp"
#include "base/float_mode.hpp"
#include "report/explain_report.hpp"
#include "report/run_report.hpp"

namespace sfpusim {
namespace {

Input input_of(const Operand& operand) {
  Input input{operand.spec};
  if (!operand.shape.empty()) input.shape = operand.shape;
  if (!operand.spec.empty()) return input;
  Words words(operand.values.size());
  std::transform(operand.values.begin(), operand.values.end(), words.begin(), bits_of);
  input.data = Array({operand.values.size()}, Element::float32, std::move(words));
  return input;
}

Case case_of(const Request& request) {
  Case c{.op = {.name = request.op, .sfpi = {request.init, request.call}},
         .settings = {.arch = parse_arch(request.arch),
                      .approx = request.approx,
                      .seed = request.seed,
                      .params = request.params},
         .golden = request.golden,
         .checks = {request.pcc, request.max_ulp, request.tosa},
         .cores = request.cores != 0 ? request.cores : board_cores(request.arch)};
  if (!request.release.empty()) c.settings.release = parse_release(request.release);
  if (!request.dtype.empty()) c.dtype = parse_dtype(request.dtype);
  if (!request.output_dtype.empty()) c.settings.output_dtype = parse_dtype(request.output_dtype);
  if (!request.fidelity.empty()) c.settings.fidelity = parse_fidelity(request.fidelity);
  if (request.fp32_dest) c.settings.fp32_dest = true;
  if (!request.shape.empty()) c.shape = request.shape;
  for (const Operand& operand : request.inputs) c.inputs.push_back(input_of(operand));
  return c;
}

Report report_of(const Result& result, std::string text, const Json& json) {
  const Metrics metrics =
      result.verdict.metrics.value_or(Metrics{.pcc = NAN, .max_atol = NAN, .max_rtol = NAN, .max_ulp = NAN});
  Report report{.passed = result.verdict.passed,
                .pcc = metrics.pcc,
                .max_atol = metrics.max_atol,
                .max_rtol = metrics.max_rtol,
                .max_ulp = metrics.max_ulp,
                .nonfinite_mismatches = metrics.nonfinite_mismatches,
                .cycles_per_tile = result.cost.cycles_per_tile,
                .shape = result.output.shape(),
                .output = std::vector<double>(result.output.size()),
                .text = std::move(text),
                .json = json_text(json)};
  result.output.read(0, report.output);
  return report;
}

}  // namespace

Report run(const Request& request) {
  const DefaultFloatMode mode;
  const Result result = run(case_of(request), {.count = request.threads});
  return report_of(result, run_text(result), run_json(result));
}

Report explain(const Request& request) {
  const DefaultFloatMode mode;
  const Explanation explanation = explain(case_of(request), {}, {.count = request.threads});
  Report report = report_of(explanation.result, explain_text(explanation), explain_json(explanation));
  for (const Cause& cause : explanation.causes) {
    report.causes.push_back({std::string(name(cause.kind)), cause.site, cause.share, cause.message});
  }
  return report;
}

}  // namespace sfpusim
