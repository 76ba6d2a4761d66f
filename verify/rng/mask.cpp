// The tests of a law that keeps each element with some probability, and otherwise gives 0.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "verify/rng/checks.hpp"
#include "verify/rng/statistics.hpp"

namespace sfpusim::rng {
namespace {

/// A kept value may carry a rounded scale and a truncating store.
constexpr double allowed_ulp = 3;

constexpr size_t class_count = 16;

/// Elements of about the same probability.
struct Class {
  size_t kept = 0;
  double expected = 0;
  double variance = 0;

  void merge(const Class& other) {
    kept += other.kept;
    expected += other.expected;
    variance += other.variance;
  }
};

struct Tally {
  std::array<Class, class_count> classes;
  size_t wrong_value = 0;
  size_t impossible = 0;
};

RngTest range_test(const Tally& tally, size_t samples) {
  const size_t wrong = tally.wrong_value + tally.impossible;
  RngTest test{.name = "range", .passed = wrong == 0};
  test.message = fmt::format("{} of {} samples with a value that cannot occur", wrong, samples);
  if (tally.wrong_value > 0) {
    test.causes.push_back({"wrong-value", fmt::format("{} of the samples are neither 0 nor the value to be kept.",
                                                      share_of(tally.wrong_value, samples))});
  }
  if (tally.impossible > 0) {
    test.causes.push_back({"impossible-outcome",
                           fmt::format("{} of the samples have an outcome of probability 0, as when a draw is compared "
                                       "by <= instead of <.",
                                       share_of(tally.impossible, samples))});
  }
  return test;
}

RngTest shares_test(const Tally& tally) {
  std::vector<Class> groups(1);
  Class all;
  for (const Class& next : tally.classes) {
    if (groups.back().variance >= least_expected) groups.emplace_back();
    groups.back().merge(next);
    all.merge(next);
  }
  if (all.variance < least_expected) return skipped("shares", "too few samples whose outcome is in doubt");
  if (const Class rest = groups.back(); rest.variance < least_expected) {
    groups.pop_back();
    groups.back().merge(rest);
  }
  ChiSquare chi{.freedom = groups.size()};
  for (const Class& group : groups) chi.add(static_cast<double>(group.kept) - group.expected, group.variance);
  const std::string seen = fmt::format("{} are not 0, where {:.0f} are expected", all.kept, all.expected);
  return {.name = "shares",
          .p_value = chi.p_value(),
          .message = fmt::format("{}; {}", seen, chi.text()),
          .causes = {{"uneven-shares", fmt::format("The counts do not follow the probabilities: {}.", seen)}}};
}

/// Takes out the mean, and widens the variance to the one seen, so that a wrong rate is not taken for dependence.
void recentre(Scores& scores) {
  double sum = 0;
  double squares = 0;
  double variance = 0;
  double live = 0;
  for (size_t i = 0; i < scores.centred.size(); ++i) {
    sum += scores.centred[i];
    squares += scores.centred[i] * scores.centred[i];
    variance += scores.variance[i];
    live += scores.variance[i] > 0 ? 1 : 0;
  }
  for (size_t i = 0; i < scores.centred.size(); ++i) {
    if (scores.variance[i] == 0) continue;
    scores.centred[i] -= static_cast<float>(sum / live);
    scores.variance[i] *= static_cast<float>(std::max((squares - sum * sum / live) / variance, 1.0));
  }
}

}  // namespace

Scores check_mask(const Array& chances, const Array& kept_values, RngResult& result) {
  const Array& output = result.run.output;
  const DType dtype = result.run.output_dtype;
  Scores scores{std::vector<float>(output.size()), std::vector<float>(output.size())};
  Tally tally;
  for (size_t i = 0; i < output.size(); ++i) {
    const double chance = std::clamp(chances[i], 0.0, 1.0);
    const double value = round_to(kept_values[i], dtype);
    // Kept or not, such an element may be 0.
    if (std::isnan(chance) || !(std::abs(value) >= 0x1p-125)) continue;
    const bool kept = output[i] != 0;
    if (kept && std::abs(value) < 0x1p127 && !(std::abs(output[i] - value) <= allowed_ulp * spacing(value, dtype))) {
      ++tally.wrong_value;
    } else if (chance == (kept ? 0 : 1)) {
      ++tally.impossible;
    }
    const double variance = chance * (1 - chance);
    tally.classes[std::min(static_cast<size_t>(chance * class_count), class_count - 1)].merge(
        {kept ? 1U : 0U, chance, variance});
    scores.variance[i] = static_cast<float>(variance);
    if (scores.variance[i] > 0) scores.centred[i] = static_cast<float>((kept ? 1 : 0) - chance);
  }
  result.out_of_range = tally.wrong_value + tally.impossible;
  result.tests.push_back(range_test(tally, result.samples));
  result.tests.push_back(shares_test(tally));
  for (size_t i = 0; i < class_count; ++i) {
    const Class& group = tally.classes[i];
    if (group.kept == 0 && group.expected == 0) continue;
    result.histogram.push_back(
        {static_cast<double>(i) / class_count, static_cast<double>(i + 1) / class_count, group.kept, group.expected});
  }
  recentre(scores);
  return scores;
}

}  // namespace sfpusim::rng
