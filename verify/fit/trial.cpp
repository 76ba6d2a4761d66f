#include "verify/fit/trial.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "arch/ordinal.hpp"
#include "base/error.hpp"
#include "verify/sweep/score.hpp"

namespace sfpusim::fitting {
namespace {

constexpr size_t whole_size = 4 * batch_size;
constexpr size_t pool_size = 128 * batch_size;
/// What a result that is not finite counts as.
constexpr double largest_error = 1e12;

/// Every value from `first` to `last` if there are no more than `most`. Otherwise half are spread evenly over the
/// encodings and half over the values, at places that share no pattern of low bits.
std::vector<double> spread(int64_t first, int64_t last, size_t most, DType dtype) {
  std::vector<double> inputs;
  if (last - first < static_cast<int64_t>(most)) {
    for (int64_t at = first; at <= last; ++at) inputs.push_back(value_at(at, dtype));
    return inputs;
  }
  const double low = value_at(first, dtype);
  const double high = value_at(last, dtype);
  inputs = {low, high};
  for (size_t i = 2; i < most; ++i) {
    const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const int64_t at = i % 2 == 0 ? first + std::llround(share * static_cast<double>(last - first))
                                  : ordinal_from(low + share * (high - low), dtype);
    inputs.push_back(value_at(std::clamp(at, first, last), dtype));
  }
  return inputs;
}

}  // namespace

Trials::Trials(const Probe& probe, const SweepPlan& plan, Threads host)
    : probe_(probe), plan_(plan), host_(std::move(host)) {
  const SweepOperand& operand = plan.subject.operands[0];
  const SweepRange range = operand.range.value_or(SweepRange{-HUGE_VAL, HUGE_VAL});
  const int64_t largest = ordinal_from(HUGE_VAL, operand.dtype) - 1;
  const int64_t first = std::max(ordinal_from(range.low, operand.dtype), -largest);
  const int64_t last = std::min(ordinal_up_to(range.high, operand.dtype), largest);
  const bool whole = last - first < static_cast<int64_t>(whole_size);
  sample_ = points_at(spread(first, last, whole ? whole_size : batch_size, operand.dtype));
  fixed_ = sample_.size();
  if (sample_.empty()) fail(ErrorKind::usage, "the golden is a normal number nowhere in the range");
  if (whole) return;
  pool_ = points_at(spread(first, last, pool_size, operand.dtype));
  sample_.resize(fixed_ + batch_size, sample_[0]);
}

std::vector<Trials::Point> Trials::points_at(const std::vector<double>& inputs) const {
  const DType dtype = plan_.subject.output_dtype;
  std::vector<Point> points;
  ChunkValues goldens;
  for (size_t first = 0; first < inputs.size(); first += chunk_size) {
    const size_t count = std::min(chunk_size, inputs.size() - first);
    const double* arguments = &inputs[first];
    plan_.golden(&arguments, goldens.values.data(), count);
    narrow_goldens(goldens, dtype);
    for (size_t i = 0; i < count; ++i) {
      const double rounded = round_to(goldens.values[i], dtype);
      if (arguments[i] == 0 || !std::isfinite(rounded) || std::abs(rounded) < 0x1p-126) continue;
      points.push_back({bits_of(static_cast<float>(arguments[i])), goldens.values[i], 1 / spacing(rounded, dtype)});
    }
  }
  return points;
}

std::vector<double> Trials::errors_at(const Graph& graph, std::span<const Point> points) const {
  std::vector<double> errors(points.size());
  const Threads threads{points.size() > whole_size ? host_.count : 1, host_.cancelled};
  parallel_for(divide_up(points.size(), batch_size), threads, [&](size_t block) {
    const auto part = points.subspan(block * batch_size, std::min(batch_size, points.size() - block * batch_size));
    std::vector<Tensor> operands{{{batch_size}, plan_.subject.operands[0].dtype, Layout::flat, Words(batch_size, 0)}};
    std::ranges::transform(part, operands[0].words.begin(), &Point::word);
    const Words results = run_graph(graph, std::move(operands), plan_.options).words;
    for (size_t i = 0; i < part.size(); ++i) {
      const double error = (float_of(results[i]) - part[i].golden) * part[i].per_ulp;
      errors[block * batch_size + i] = std::abs(error) < largest_error ? error : largest_error;
    }
  });
  return errors;
}

Graph Trials::next_graph(std::span<const float> values) {
  ++count_;
  return probe_.graph(values);
}

std::vector<double> Trials::errors(std::span<const float> values) { return errors_at(next_graph(values), sample_); }

double Trials::worst_of_pool(const Graph& graph) {
  const std::vector<double> errors = errors_at(graph, pool_);
  const auto size = [](double error) { return std::abs(error); };
  double worst = 0;
  constexpr size_t stretch = 8192;
  for (size_t first = 0; first < errors.size(); first += stretch) {
    const auto part = std::span(errors).subspan(first, std::min(stretch, errors.size() - first));
    const auto found = std::ranges::max_element(part, {}, size);
    sample_[fixed_ + replaced_++ % batch_size] = pool_[first + static_cast<size_t>(found - part.begin())];
    worst = std::max(worst, size(*found));
  }
  return worst;
}

Score Trials::score(std::span<const float> values, double to_beat) {
  const Graph graph = next_graph(values);
  const std::vector<double> errors = errors_at(graph, sample_);
  Score found;
  for (const double error : errors) found.largest = std::max(found.largest, std::abs(error));
  for (size_t i = 0; i < fixed_; ++i) found.mean += std::abs(errors[i]);
  found.mean /= static_cast<double>(fixed_);
  if (!pool_.empty() && found.merit() < to_beat) found.largest = std::max(found.largest, worst_of_pool(graph));
  return found;
}

}  // namespace sfpusim::fitting
