// The tests of a uniform law that look at one sample at a time.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.hpp"
#include "verify/rng/checks.hpp"
#include "verify/rng/sample.hpp"

namespace sfpusim::rng {
namespace {

constexpr size_t coarse_bins = 64;
constexpr int64_t most_listed_values = 4096;
constexpr size_t most_listed_strays = 8;

RngTest range_test(const Sample& sample, size_t samples) {
  RngTest test{.name = "range", .passed = sample.outside.empty()};
  test.message = fmt::format("{} of {} samples outside", sample.outside.size(), samples);
  const auto add = [&](const char* kind, auto matches, const std::string& what) {
    const size_t count = std::ranges::count_if(sample.outside, matches);
    if (count > 0) test.causes.push_back({kind, fmt::format("{} of the samples {}.", share_of(count, samples), what)});
  };
  const double above = sample.value(sample.end);
  const double below = sample.value(sample.first - 1);
  double least = sample.low;
  double greatest = sample.high;
  for (const double value : sample.outside) {
    least = std::isfinite(value) ? std::min(least, value) : least;
    greatest = std::isfinite(value) ? std::max(greatest, value) : greatest;
  }
  // Where samples go further than the next value, rounding is not what put them outside.
  if (greatest <= above) {
    add(
        "rounds-onto-high", [&](double v) { return v >= sample.high && std::isfinite(v); },
        fmt::format("are {}, which the range leaves out: the last draws round up {} high", sample.text(above),
                    above == sample.high ? "onto" : "past"));
  } else {
    add(
        "above-high", [&](double v) { return v >= sample.high && std::isfinite(v); },
        fmt::format("are high or more, up to {}: the scale or the offset is wrong", sample.text(greatest)));
  }
  if (least >= below) {
    add(
        "rounds-below-low", [&](double v) { return v < sample.low && std::isfinite(v); },
        fmt::format("are {}: the first draws round down past low", sample.text(least)));
  } else {
    add(
        "below-low", [&](double v) { return v < sample.low && std::isfinite(v); },
        fmt::format("are below low, down to {}: the scale or the offset is wrong", sample.text(least)));
  }
  add(
      "non-finite", [](double v) { return !std::isfinite(v); }, "are infinite or NaN, as when high - low overflows");
  return test;
}

std::vector<ValueCount> value_counts(const Sample& sample, size_t samples) {
  if (sample.end - sample.first > most_listed_values) return {};
  std::map<double, size_t> strays;
  for (const double value : sample.outside) {
    if (!std::isnan(value)) ++strays[value];
  }
  std::vector<ValueCount> counts;
  counts.reserve(strays.size());
  for (const auto& [value, count] : strays) counts.push_back({value, count, 0});
  std::ranges::stable_sort(counts, std::greater(), &ValueCount::count);
  counts.resize(std::min(counts.size(), most_listed_strays));
  for (int64_t at = sample.first; at < sample.end; ++at) {
    counts.push_back(
        {sample.value(at), sample.count(at, at + 1), sample.share(at, at + 1) * static_cast<double>(samples)});
  }
  std::ranges::sort(counts, {}, &ValueCount::value);
  return counts;
}

/// Centred on the samples' own mean, so that wrong shares are not taken for dependence.
Scores scores_of(const Array& values, const Sample& sample) {
  Doubles positions(values.size());
  values.read(0, positions);
  const double origin = sample.value(sample.first);
  const double width = sample.width();
  for (double& value : positions) value = std::isnan(value) ? 0.5 : std::clamp((value - origin) / width, -1.0, 2.0);
  const auto count = static_cast<double>(positions.size());
  const bool constant = std::ranges::adjacent_find(positions, std::not_equal_to()) == positions.end();
  const double mean = std::accumulate(positions.begin(), positions.end(), 0.0) / count;
  Scores scores;
  double squares = 0;
  for (const double position : positions) {
    scores.centred.push_back(constant ? 0 : static_cast<float>(position - mean));
    squares += scores.centred.back() * scores.centred.back();
  }
  scores.variance.assign(positions.size(), static_cast<float>(squares / count));
  return scores;
}

}  // namespace

Scores check_uniform(RngResult& result) {
  const Sample sample(result.run.output, result.run.output_dtype, result.low, result.high);
  result.out_of_range = sample.outside.size();
  result.counts = value_counts(sample, result.samples);
  result.tests.push_back(range_test(sample, result.samples));

  const double least_share = least_expected / static_cast<double>(std::max<size_t>(sample.inside.size(), 1));
  const Edges fine = sample.bins(least_share);
  const Edges coarse = sample.bins(std::max(least_share, 1.0 / coarse_bins));
  result.tests.push_back(shares_test(sample, fine, "shares"));
  // Thousands of bins hide a gentle slope, and a bin of several values hides how they split it.
  if (fine.size() > 4 * coarse_bins) result.tests.push_back(shares_test(sample, coarse, "coarse-shares"));
  if (std::ssize(fine) - 1 < sample.end - sample.first) result.tests.push_back(low_bits_test(sample));
  for (size_t i = 0; i + 1 < coarse.size(); ++i) {
    result.histogram.push_back({sample.value(coarse[i]), sample.value(coarse[i + 1]),
                                sample.count(coarse[i], coarse[i + 1]),
                                sample.share(coarse[i], coarse[i + 1]) * static_cast<double>(result.samples)});
  }
  return scores_of(result.run.output, sample);
}

}  // namespace sfpusim::rng
