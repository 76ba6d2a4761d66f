// Holding a result against its golden and its checks.
#include <algorithm>
#include <functional>

#include "base/error.hpp"
#include "kernels/language/resolve/sources.hpp"
#include "verify/run.hpp"
#include "verify/tosa_check.hpp"

namespace sfpusim {
namespace {

constexpr double usual_pcc = 0.99;

CheckResult pcc_check(const Metrics& metrics, double limit) {
  return {"pcc", metrics.pcc >= limit, metrics.pcc, limit, fmt::format("needs {}", limit)};
}

CheckResult ulp_check(const Metrics& metrics, double limit) {
  std::string message = fmt::format("{:.4g} ULP, {} allowed", metrics.max_ulp, limit);
  if (metrics.nonfinite_mismatches > 0) message = "NaNs and infinities must match; elsewhere " + message;
  return {"max-ulp", metrics.max_ulp <= limit && metrics.nonfinite_mismatches == 0, metrics.max_ulp, limit, message};
}

void add_pcc_warnings(const Metrics& metrics, Verdict& verdict) {
  const bool by_pcc = std::any_of(verdict.checks.begin(), verdict.checks.end(),
                                  [](const CheckResult& check) { return check.name == "pcc"; });
  if (by_pcc && metrics.nonfinite_mismatches > 0) {
    verdict.warnings.push_back(fmt::format(
        "PCC counts NaNs and infinities as zero; the two sides disagree on {} of them.", metrics.nonfinite_mismatches));
  }
  if (by_pcc && metrics.pcc_degenerate && metrics.elements > 0) {
    verdict.warnings.emplace_back(
        "One side is constant, so PCC is undefined; tt-metal's special cases set this figure.");
  }
}

void add_chosen_checks(const Metrics& metrics, const Checks& checks, Verdict& verdict) {
  if (checks.pcc) verdict.checks.push_back(pcc_check(metrics, *checks.pcc));
  if (checks.max_ulp) verdict.checks.push_back(ulp_check(metrics, *checks.max_ulp));
}

void conclude(const Metrics& metrics, Verdict& verdict) {
  if (verdict.checks.empty()) {
    verdict.checks.push_back(metrics.golden_constant ? ulp_check(metrics, 1) : pcc_check(metrics, usual_pcc));
  }
  add_pcc_warnings(metrics, verdict);
  verdict.passed =
      std::all_of(verdict.checks.begin(), verdict.checks.end(), [](const CheckResult& c) { return c.passed; });
}

bool names_sfpi_file(const std::string& name) { return language::kind_by_extension(name) == language::FileKind::sfpi; }

/// Options and files that were probably meant otherwise. These hold with or without a golden.
void add_usage_warnings(const Prepared& prepared, Verdict& verdict) {
  for (size_t i = 0; i < prepared.inputs.size(); ++i) {
    if (prepared.inputs[i].element() != Element::uint16 || is_integer(prepared.op.graph.inputs[i].dtype)) continue;
    verdict.warnings.push_back(
        fmt::format("'{}' is uint16 and was read as whole numbers. For bfloat16 bits, use --raw.",
                    prepared.resolved.inputs[i].spec));
  }
  const Case& c = prepared.resolved;
  if (c.op.sfpi.call.empty() && c.op.sfpi.init.empty()) return;
  if (names_sfpi_file(c.op.name)) {
    if (std::ranges::count(diagnostics(prepared.op.graph), Diagnostic::Kind::out_of_tile, &Diagnostic::kind) == 0)
      return;
    verdict.warnings.emplace_back(
        "--call runs on each of a tile's four faces, which are 8 rows of dst_reg each. If yours covers the whole tile, "
        "add -D SFPUSIM_FACES=1.");
  } else if (std::ranges::none_of(prepared.op.files, names_sfpi_file)) {
    verdict.warnings.push_back(
        fmt::format("--init and --call were ignored: they are for SFPI source, and '{}' has none.", prepared.op.name));
  }
}

/// Zeros are what a kernel gets that leaves its uint16 in the low half of a word.
void add_uint16_warning(const Prepared& prepared, const Array& output, Verdict& verdict) {
  const auto packs_high_half = [](const Node& node) {
    const auto* executable = std::get_if<Executable>(&node.action);
    return executable != nullptr && executable->launch().output == DType::uint16 && executable->launch().fp32_dest;
  };
  if (prepared.op.files.empty() || std::ranges::none_of(prepared.op.graph.nodes, packs_high_half)) return;
  if (output.size() == 0 || !std::ranges::all_of(output.words(), std::logical_not{})) return;
  verdict.warnings.emplace_back(
      "The result is all zero. The packer takes a uint16 from the high half of a 32-bit Dst: store it with mode 9.");
}

Verdict apply_checks(const Prepared& prepared, const Array& output, const Threads& host) {
  const Checks& checks = prepared.resolved.checks;
  const bool chosen = checks.pcc || checks.max_ulp || checks.tosa;
  Verdict verdict;
  add_usage_warnings(prepared, verdict);
  add_uint16_warning(prepared, output, verdict);
  if (!prepared.golden) {
    if (chosen) fail(ErrorKind::usage, "'{}' has no golden to check against; give one with --golden", prepared.op.name);
    return verdict;
  }
  const DType dtype = type_of(prepared.op.graph, prepared.op.graph.output).dtype;
  const Metrics metrics = measure(*prepared.golden, output, dtype, host);
  verdict.metrics = metrics;
  add_chosen_checks(metrics, checks, verdict);
  if (checks.tosa || (!chosen && is_product(prepared))) add_tosa_check(prepared, output, host, verdict);
  conclude(metrics, verdict);
  return verdict;
}

/// Says so if the failure is only that the golden saw inputs which the device never got.
void try_rounded_inputs(const Prepared& prepared, const Array& output, const Threads& host, Verdict& verdict) {
  const std::optional<Meaning> meaning = golden_meaning(prepared.resolved, prepared.op);
  if (!meaning || !prepared.golden) return;
  Prepared rounded = prepared;
  rounded.inputs = rounded_inputs(prepared, host);
  const Array golden = evaluate(*meaning, rounded.inputs, host);
  if (golden.size() != prepared.golden->size()) return;
  rounded.golden = golden.reshaped(prepared.golden->shape());
  const Verdict other = apply_checks(rounded, output, host);
  if (!other.passed || !other.metrics) return;
  std::ranges::find(verdict.checks, false, &CheckResult::passed)->message += "; it passes with --round-inputs";
  verdict.warnings.push_back(
      fmt::format("The golden saw the inputs before they were rounded to their dtype, which the device never did. With "
                  "--round-inputs the result passes, at {:.4g} ULP and PCC {:.9f}.",
                  other.metrics->max_ulp, other.metrics->pcc));
}

}  // namespace

Verdict judge(const Prepared& prepared, const Array& output, const Threads& host) {
  Verdict verdict = apply_checks(prepared, output, host);
  if (!verdict.passed && !prepared.resolved.round_inputs) try_rounded_inputs(prepared, output, host, verdict);
  return verdict;
}

Verdict judge_values(const Array& golden, const Array& output, DType dtype, const Checks& checks) {
  const Metrics metrics = measure(golden, output, dtype);
  Verdict verdict{.metrics = metrics};
  add_chosen_checks(metrics, checks, verdict);
  conclude(metrics, verdict);
  return verdict;
}

}  // namespace sfpusim
