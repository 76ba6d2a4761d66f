// Where PCC says something other than what it seems to.
#include <algorithm>

#include "base/error.hpp"
#include "verify/explain/figures.hpp"
#include "verify/explain/loss.hpp"
#include "verify/explain/parts.hpp"

namespace sfpusim::explainer {
namespace {

/// A result this near its golden everywhere is as good as most kernels get.
constexpr double few_ulp = 4;

/// A mean relative error that nobody would call a pass.
constexpr double large_error = 0.05;

/// Outliers are one element in this many, at most.
constexpr size_t outlier_rarity = 500;

std::string ulp_figures(const Metrics& metrics) {
  return fmt::format("the largest error is {} ULP and the mean relative error {}", figure(metrics.max_ulp, 3),
                     percent(metrics.mean_relative_error));
}

struct Comparison {
  Values golden;
  Values output;
  DType dtype;
  Metrics metrics;
  const Threads& host;

  [[nodiscard]] double distance(size_t i) const {
    const auto zeroed = [](double value) { return std::isfinite(value) ? value : 0; };
    return std::abs(zeroed(output[i]) - zeroed(golden[i]));
  }

  [[nodiscard]] bool golden_fits() const {
    for (size_t i = 0; i < golden.size(); ++i) {
      const double size = std::abs(golden[i]);
      if (size < 0x1p128 && std::abs(round_to(golden[i], dtype) - golden[i]) > spacing(golden[i], dtype)) return false;
    }
    return true;
  }

  [[nodiscard]] bool correctly_rounded() const {
    for (size_t i = 0; i < golden.size(); ++i) {
      const double best = round_to(golden[i], dtype);
      if (output[i] != best && !same_value(output[i], best)) return false;
    }
    return true;
  }
};

std::string narrow_golden_note(const Comparison& c, double limit) {
  if (!c.golden_fits()) return {};
  const double best = pcc_with_mended(c.golden, c.output, c.dtype, c.host, [](size_t /*index*/) { return true; });
  if (best < limit) {
    return fmt::format(
        "PCC misleads here: the golden varies so little that even rounded correctly to {} it has PCC {}. Judge by "
        "--max-ulp instead: {}.",
        name(c.dtype), pcc_figure(best), ulp_figures(c.metrics));
  }
  if (c.metrics.max_ulp > few_ulp || c.metrics.nonfinite_mismatches > 0) return {};
  return fmt::format("PCC is harsh here, since it sets each error against the golden's spread: {}. Consider --max-ulp.",
                     ulp_figures(c.metrics));
}

std::string outlier_note(const Comparison& c, double limit) {
  const size_t few = c.golden.size() / outlier_rarity;
  if (few == 0) return {};
  Doubles distances(c.golden.size());
  for (size_t i = 0; i < distances.size(); ++i) distances[i] = c.distance(i);
  std::partial_sort(distances.begin(), distances.begin() + few + 1, distances.end(), std::greater{});
  for (size_t count = 1; count <= few; count = count < few ? std::min(few, count * 8) : few + 1) {
    const double bound = distances[count];
    const double pcc =
        pcc_with_mended(c.golden, c.output, c.dtype, c.host, [&](size_t i) { return c.distance(i) > bound; });
    if (pcc < limit) continue;
    return fmt::format("PCC follows outliers: with only the worst {} of {} put right, it would be {}.",
                       with_commas(count), counted(c.golden.size(), "element"), pcc_figure(pcc));
  }
  return {};
}

}  // namespace

std::vector<std::string> pcc_notes(const Prepared& prepared, const Result& result, const Threads& host) {
  if (!prepared.golden || !result.verdict.metrics) return {};
  const Values output(output_values(result));
  const Comparison c{Values(prepared.golden->reshaped(output.shape())), output, result.output_dtype,
                     *result.verdict.metrics, host};
  std::vector<std::string> notes;
  const auto check = std::ranges::find(result.verdict.checks, "pcc", &CheckResult::name);
  if (check != result.verdict.checks.end() && !c.metrics.pcc_degenerate) {
    std::string note;
    if (!check->passed) {
      note = narrow_golden_note(c, check->limit);
      if (note.empty()) note = outlier_note(c, check->limit);
    } else if (c.metrics.mean_relative_error > large_error && c.metrics.nonfinite_mismatches == 0) {
      note = fmt::format("PCC passes, but it ignores scale, offset and the small elements: {}. Check with --max-ulp.",
                         ulp_figures(c.metrics));
    }
    if (!note.empty()) notes.push_back(std::move(note));
  }
  if (c.metrics.mean_relative_error > 0 && c.correctly_rounded()) {
    notes.push_back(
        fmt::format("Every element is the golden, correctly rounded: no {} result could be nearer.", name(c.dtype)));
  }
  return notes;
}

}  // namespace sfpusim::explainer
