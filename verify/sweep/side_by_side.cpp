#include "verify/sweep/side_by_side.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "verify/run.hpp"
#include "verify/sweep/plan.hpp"
#include "verify/sweep/score.hpp"

namespace sfpusim {
namespace {

Prepared read_weights(Case c, const SweepSubject& subject, const std::vector<Input>& weights) {
  c.inputs = weights;
  c.golden = "x";
  if (weights.size() != subject.operands.size()) {
    fail(ErrorKind::usage, "--weights is given {} time(s), but {} has {} operand(s)", weights.size(), subject.name,
         subject.operands.size());
  }
  for (size_t i = 0; i < weights.size(); ++i) c.inputs[i].dtype = subject.operands[i].dtype;
  return prepare(c);
}

/// The operands' words, of the elements that a sweep of these ranges would not set aside.
std::vector<Words> weight_words(const Prepared& prepared, const SweepSubject& subject) {
  const std::vector<Input>& weights = prepared.resolved.inputs;
  const Shape& shape = type_of(prepared.op.graph, prepared.op.graph.output).shape;
  std::vector<Words> given;
  for (size_t i = 0; i < weights.size(); ++i) {
    given.push_back(upload(prepared.inputs[i].broadcast_to(shape), subject.operands[i].dtype, Layout::flat).words);
  }
  std::vector<Words> kept(given.size());
  for (size_t at = 0; at < element_count(shape); ++at) {
    bool counts = true;
    for (size_t i = 0; i < given.size(); ++i) {
      const auto& [name, dtype, range] = subject.operands[i];
      const double value = value_of(given[i][at], dtype);
      counts = counts && (is_integer(dtype) || (std::isfinite(value) && std::abs(value) >= 0x1p-126)) &&
               (!range || (value >= range->low && value <= range->high));
    }
    for (size_t i = 0; counts && i < given.size(); ++i) kept[i].push_back(given[i][at]);
  }
  if (kept[0].empty()) fail(ErrorKind::input, "{} has no normal number in the range", weights[0].spec);
  return kept;
}

WeightedErrors weighted_errors(const SweepPlan& plan, const Prepared& weights) {
  const std::vector<Words> words = weight_words(weights, plan.subject);
  const DType dtype = plan.subject.output_dtype;
  WeightedErrors errors{.warnings = weights.warnings};
  std::vector<ChunkValues> values(words.size() + 2);
  ChunkValues& goldens = values[words.size()];
  ChunkScores scores;
  UlpHistogram histogram{};
  for (size_t first = 0; first < words[0].size(); first += batch_size) {
    const size_t size = std::min(batch_size, words[0].size() - first);
    std::vector<Tensor> operands;
    for (size_t i = 0; i < words.size(); ++i) {
      operands.push_back({{batch_size}, plan.subject.operands[i].dtype, Layout::flat, Words(batch_size, 0)});
      std::copy_n(&words[i][first], size, operands[i].words.begin());
    }
    const Words results = run_graph(plan.op.graph, std::move(operands), plan.options).words;
    for (size_t at = 0; at < size; at += chunk_size) {
      const size_t count = std::min(chunk_size, size - at);
      std::vector<const double*> arguments;
      for (size_t i = 0; i < words.size(); ++i) {
        widen({&words[i][first + at], count}, plan.subject.operands[i].dtype, values[i]);
        arguments.push_back(values[i].values.data());
      }
      plan.golden(arguments.data(), goldens.values.data(), count);
      narrow_goldens(goldens, dtype);
      widen({&results[at], count}, dtype, values.back());
      errors.tally.merge(score(goldens, values.back(), count, dtype, scores, histogram));
      for (size_t i = 0; i < count; ++i) {
        const bool zeroed = scores.outcomes[i] == static_cast<int32_t>(Outcome::zeroed);
        const double ulp = zeroed ? fault_ulp(Outcome::zeroed, goldens.values[i], 0, dtype) : scores.ulps[i];
        errors.mean_ulp += std::max(ulp, 0.0);
        errors.tally.max_ulp = std::max(errors.tally.max_ulp, ulp);
      }
    }
  }
  errors.mean_ulp /= static_cast<double>(errors.tally.scored() + errors.tally.count(Outcome::zeroed));
  return errors;
}

}  // namespace

std::vector<bool> best_trade_offs(const std::vector<std::pair<double, double>>& points) {
  std::vector<bool> best;
  best.reserve(points.size());
  for (const auto& own : points) {
    best.push_back(std::ranges::none_of(points, [&](const auto& other) {
      return other != own && other.first <= own.first && other.second <= own.second;
    }));
  }
  return best;
}

std::vector<SweptKernel> side_by_side(const Case& base, const std::vector<OpSource>& ops,
                                      const std::vector<SweepRange>& ranges, const std::vector<Input>& weights,
                                      const std::optional<GoldenFunction>& golden, const Threads& host) {
  std::vector<SweptKernel> kernels;
  std::vector<std::pair<double, double>> points;
  for (const OpSource& op : ops) {
    Case c = base;
    c.op = op;
    const SweepPlan plan = plan_sweep(c, ranges, golden);
    SweptKernel& added = kernels.emplace_back(SweptKernel{op.label.empty() ? op.name : op.label});
    if (!weights.empty()) added.weighted = weighted_errors(plan, read_weights(c, plan.subject, weights));
    added.sweep = sweep(plan, {}, host);
    // A result that is wrongly NaN or infinite has no ULP error, and is worse than any that has. A stand-in and an op
    // on the card have no cycles.
    const Tally tally = added.weighted ? added.weighted->tally : added.sweep.tally.total();
    const bool timed = plan.subject.cycles_per_tile > 0;
    points.emplace_back(!timed || tally.scored() == 0 || tally.count(Outcome::mismatch) > 0 ? HUGE_VAL : added.error(),
                        timed ? plan.subject.cycles_per_tile : HUGE_VAL);
  }
  const std::vector<bool> best = best_trade_offs(points);
  for (size_t i = 0; i < best.size(); ++i)
    kernels[i].best = best[i] && best.size() > 1 && std::isfinite(points[i].first);
  return kernels;
}

}  // namespace sfpusim
