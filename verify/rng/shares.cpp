// Whether each value has its share, and if not, which known mistake explains the counts.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/names.hpp"
#include "verify/rng/checks.hpp"
#include "verify/rng/sample.hpp"
#include "verify/rng/statistics.hpp"

namespace sfpusim::rng {
namespace {

/// The least real draw that a conversion takes to this ordinal or a later one.
using Boundary = double (*)(const Sample&, int64_t);

double floor_boundary(const Sample& sample, int64_t ordinal) { return sample.value(ordinal); }

double midpoint(const Sample& sample, int64_t ordinal) {
  return (sample.value(ordinal - 1) + sample.value(ordinal)) / 2;
}

struct Mistake {
  const char* kind;
  const char* text;
  Boundary boundary;
};

constexpr std::array<Mistake, 4> mistakes{{
    {"rounds-to-nearest", "a draw from [low, high) is rounded to nearest, which gives low only half a gap",
     [](const Sample& s, int64_t at) { return std::clamp(midpoint(s, at), s.low, s.high); }},
    {"closed-range",
     "a draw from the first value to the last is rounded to nearest, which gives each of those two only half a gap",
     [](const Sample& s, int64_t at) { return std::clamp(midpoint(s, at), s.value(s.first), s.value(s.end - 1)); }},
    {"partial-gap", "high lies inside a gap, and the last value gets only the part below it",
     [](const Sample& s, int64_t at) { return std::min(s.value(at), s.high); }},
    {"truncates-toward-zero", "a draw is truncated toward zero, which moves a negative one up instead of down",
     [](const Sample& s, int64_t at) { return std::clamp(s.value(at > 0 ? at : at - 1), s.low, s.high); }},
}};

ChiSquare fit(const Sample& sample, const Edges& edges, const std::vector<size_t>& counts, Boundary boundary) {
  const double density =
      static_cast<double>(sample.inside.size()) / (boundary(sample, sample.end) - boundary(sample, sample.first));
  ChiSquare chi{.freedom = counts.size() - 1};
  for (size_t i = 0; i < counts.size(); ++i) {
    const double expected = density * (boundary(sample, edges[i + 1]) - boundary(sample, edges[i]));
    chi.add(static_cast<double>(counts[i]) - expected, expected);
  }
  return chi;
}

std::string ratio_text(const std::vector<double>& weights) {
  double least = HUGE_VAL;
  for (const double weight : weights) least = weight > 0 ? std::min(least, weight) : least;
  std::vector<std::string> parts;
  parts.reserve(weights.size());
  for (const double weight : weights) {
    const double ratio = weight / least;
    const bool whole = std::abs(ratio - std::round(ratio)) < 0.08 * ratio;
    parts.push_back(fmt::format("{:.{}f}", ratio, whole || ratio == 0 ? 0 : 1));
  }
  return join(parts, ":");
}

/// The ratio of a few values' counts, or else the bin that is furthest off.
std::string observation(const Sample& sample, const Edges& edges, const std::vector<size_t>& counts) {
  const std::vector<double> seen(counts.begin(), counts.end());
  std::vector<double> expected;
  size_t worst = 0;
  const auto error = [&](size_t i) { return std::abs(seen[i] - expected[i]) / std::sqrt(expected[i]); };
  for (size_t i = 0; i < counts.size(); ++i) {
    expected.push_back(sample.share(edges[i], edges[i + 1]) * static_cast<double>(sample.inside.size()));
    if (error(i) > error(worst)) worst = i;
  }
  const bool few = sample.end - sample.first == static_cast<int64_t>(counts.size()) && counts.size() <= 8;
  if (few && ratio_text(seen) != ratio_text(expected)) {
    return fmt::format("The values come up about {}, not {}", ratio_text(seen), ratio_text(expected));
  }
  const std::string from = sample.text(sample.value(edges[worst]));
  const std::string to = sample.text(sample.value(edges[worst + 1]));
  return fmt::format("{} comes up {} times, where {:.0f} are expected",
                     edges[worst + 1] - edges[worst] == 1 ? from : fmt::format("[{}, {})", from, to), counts[worst],
                     expected[worst]);
}

/// A mistake is named if it accounts for nine tenths of what chance does not.
RngCause cause_of(const Sample& sample, const Edges& edges, const std::vector<size_t>& counts, const ChiSquare& exact) {
  const std::string seen = observation(sample, edges, counts);
  const auto freedom = static_cast<double>(exact.freedom);
  double best = freedom + std::max((exact.statistic - freedom) / 10, 3 * std::sqrt(2 * freedom));
  RngCause cause{"uneven-shares", seen + "."};
  for (const Mistake& mistake : mistakes) {
    const double statistic = fit(sample, edges, counts, mistake.boundary).statistic;
    if (!(statistic < best)) continue;
    best = statistic;
    cause = {mistake.kind, fmt::format("{}. The counts are those of a generator in which {}.", seen, mistake.text)};
  }
  return cause;
}

/// The ordinal after `from` at which the gap between values changes.
int64_t end_of_binade(int64_t from, DType dtype) {
  const int64_t size = int64_t{1} << fraction_bits(dtype);
  if (is_integer(dtype)) return INT64_MAX;
  if (from >= 1) return ((from - 1) / size + 1) * size + 1;
  return from >= -1 ? from + 1 : -((-from - 2) / size * size + 1);
}

/// The expected count of each ending of an ordinal.
std::vector<double> expected_endings(const Sample& sample, int bits) {
  std::vector<double> expected(size_t{1} << bits);
  for (int64_t from = sample.first, to = 0; from < sample.end; from = to) {
    to = std::min(end_of_binade(from, sample.dtype), sample.end);
    const double each = sample.share(from, from + 1) * static_cast<double>(sample.inside.size());
    for (int64_t ending = 0; ending < std::ssize(expected); ++ending) {
      expected[ending] += each * static_cast<double>(((to - 1 - ending) >> bits) - ((from - 1 - ending) >> bits));
    }
  }
  return expected;
}

}  // namespace

RngTest shares_test(const Sample& sample, const Edges& edges, const std::string& name) {
  if (sample.end - sample.first == 1) return skipped(name, "the range holds one value");
  if (edges.size() < 3) return skipped(name, "too few samples in the range");
  std::vector<size_t> counts;
  for (size_t i = 0; i + 1 < edges.size(); ++i) counts.push_back(sample.count(edges[i], edges[i + 1]));
  const ChiSquare chi = fit(sample, edges, counts, floor_boundary);
  return {
      .name = name, .p_value = chi.p_value(), .message = chi.text(), .causes = {cause_of(sample, edges, counts, chi)}};
}

RngTest low_bits_test(const Sample& sample) {
  for (int bits = 6; bits > 0; --bits) {
    const std::vector<double> expected = expected_endings(sample, bits);
    if (std::ranges::min(expected) < least_expected) continue;
    std::vector<double> counts(expected.size());
    for (const int64_t ordinal : sample.inside) ++counts[ordinal & (std::ssize(counts) - 1)];
    ChiSquare chi{.freedom = counts.size() - 1};
    double most = 0;
    for (size_t i = 0; i < counts.size(); ++i) {
      chi.add(counts[i] - expected[i], expected[i]);
      most = std::max(most, counts[i] / expected[i]);
    }
    const std::string message = fmt::format(
        "One pattern of the last {} bits comes up {:.3g} times as often as it should. Too few random bits for this "
        "range have that effect, and so do ties that all round one way, and repeated samples.",
        bits, most);
    return {.name = "low-bits", .p_value = chi.p_value(), .message = chi.text(), .causes = {{"low-bits", message}}};
  }
  return skipped("low-bits", "too few samples in the range");
}

}  // namespace sfpusim::rng
