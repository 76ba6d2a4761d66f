// Choosing between PCC and the relative error.
#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/loss.hpp"
#include "verify/explain/printed.hpp"

namespace sfpusim::explainer {
namespace {

const CheckResult* failed_check(const Verdict& verdict, std::string_view name) {
  const auto found = std::ranges::find(verdict.checks, name, &CheckResult::name);
  return found == verdict.checks.end() || found->passed ? nullptr : &*found;
}

/// A golden from a file has been rounded, which is no fault of the formula. Where that is all that sets it apart from
/// the op's meaning, the meaning takes its place.
Values without_own_rounding(const Array& golden, const Values& exact, DType dtype, const Threads& host) {
  const std::optional<Printed> printed = printed_precision(golden, DType::float32);
  const bool narrow = printed ? !is_32_bit(dtype) : holds_all(DType::bfloat16, golden);
  if (is_integer(dtype) || (!printed && !holds_all(DType::float32, golden))) return Values(golden);
  const Values given(golden);
  return tabulate(golden.shape(), host, [&](size_t i) {
    if (!std::isfinite(given[i])) return given[i];
    const double rounding = narrow ? spacing(given[i], DType::bfloat16) / 2 : 2 * spacing(given[i], DType::float32);
    const double slack = rounding + (printed ? printing_error(*printed, given[i]) : 0);
    return std::abs(given[i] - exact[i]) <= slack ? exact[i] : given[i];
  });
}

template <class Test>
void focus_on(LossMeasure& yardstick, std::string_view which, Test test) {
  std::vector<bool> focus(yardstick.counted);
  for (size_t i = 0; i < focus.size(); ++i) focus[i] = test(i);
  const auto count = static_cast<size_t>(std::ranges::count(focus, true));
  if (count == 0 || count == focus.size()) return;
  yardstick.focus = std::move(focus);
  yardstick.counted = count;
  yardstick.reason += fmt::format(" It is taken over the {} {}.", counted(count, "element"), which);
}

}  // namespace

double pcc_with_mended(const Values& golden, const Values& output, DType dtype, const Threads& host,
                       const std::function<bool(size_t)>& mended) {
  const Values values =
      tabulate(output.shape(), host, [&](size_t i) { return mended(i) ? round_to(golden[i], dtype) : output[i]; });
  return measure(golden.array(host), values.array(host), dtype, host).pcc;
}

LossMeasure choose_yardstick(const Prepared& prepared, const Result& result, const Values& output, const Values* exact,
                             const Threads& host) {
  const Array golden_array = prepared.golden.value_or(Array()).reshaped(output.shape());
  const Metrics metrics = result.verdict.metrics.value_or(Metrics());
  const DType dtype = result.output_dtype;
  const Values golden(golden_array);
  const auto mismatched = [&](size_t i) { return nonfinite_mismatch(golden[i], output[i], dtype); };
  const CheckResult* pcc = failed_check(result.verdict, "pcc");
  const CheckResult* ulp = failed_check(result.verdict, "max-ulp");

  LossMeasure yardstick{.dtype = dtype, .golden = golden, .reference = golden, .counted = golden.size()};
  const auto because = [&](std::string_view why) {
    yardstick.reason = fmt::format("Shares are of the mean relative error, because {}.", why);
  };
  if (metrics.pcc_degenerate) {
    because("PCC is not defined here");
  } else if (pcc == nullptr) {
    because(result.verdict.passed ? "the result passes" : "PCC is not the check that fails");
  } else if (metrics.nonfinite_mismatches * 10 > metrics.elements) {
    because("PCC takes the many NaNs and infinities as zero");
  } else if (metrics.nonfinite_mismatches > 0 &&
             pcc_with_mended(golden, output, dtype, host, mismatched) < pcc->limit) {
    // The first of two faults would take all of PCC's loss, and leave none for the second.
    because("PCC fails both with the non-finite mismatches and without them");
  } else {
    return yardstick;
  }
  yardstick.measure = Measure::relative_error;
  if (exact != nullptr) yardstick.reference = without_own_rounding(golden_array, *exact, dtype, host);
  if (ulp != nullptr && pcc == nullptr) {
    focus_on(yardstick, "past the ULP limit",
             [&](size_t i) { return mismatched(i) || ulp_error(golden[i], output[i], dtype) > ulp->limit; });
  } else if (result.verdict.passed && metrics.nonfinite_mismatches > 0) {
    focus_on(yardstick, "with a non-finite mismatch, which PCC hides", mismatched);
  }
  return yardstick;
}

}  // namespace sfpusim::explainer
