#include "verify/sweep/tally.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sfpusim {
namespace {

constexpr int limb_bits = 32;
constexpr int sum_fraction_bits = 64;

template <size_t N>
void add_each(std::array<uint64_t, N>& sums, const std::array<uint64_t, N>& terms) {
  for (size_t i = 0; i < N; ++i) sums[i] += terms[i];
}

}  // namespace

bool worse(const SweepPoint& a, const SweepPoint& b) {
  return a.ulp != b.ulp ? a.ulp > b.ulp : a.operands < b.operands;
}

void ExactSum::add(double term) {
  if (term <= 0) return;
  constexpr double limb_range = 0x1p32;
  // Errors of float results are below 2^279. Only a golden far outside an integer dtype can be held at the top.
  constexpr double largest = 0x1p351;
  term = std::min(term, largest);
  int limb = (std::ilogb(term) + sum_fraction_bits) / limb_bits;
  for (double rest = std::ldexp(term, sum_fraction_bits - limb * limb_bits); rest > 0 && limb >= 0; --limb) {
    const auto whole = static_cast<uint64_t>(rest);
    limbs[limb] += whole;
    rest = (rest - static_cast<double>(whole)) * limb_range;
  }
}

void ExactSum::merge(const ExactSum& other) { add_each(limbs, other.limbs); }

double ExactSum::value() const {
  double sum = 0;
  int exponent = -sum_fraction_bits;
  for (const uint64_t limb : limbs) {
    sum += std::ldexp(static_cast<double>(limb), exponent);
    exponent += limb_bits;
  }
  return sum;
}

uint64_t Tally::inputs() const { return std::accumulate(outcomes.begin(), outcomes.end(), uint64_t{0}); }

uint64_t Tally::scored() const { return count(Outcome::exact) + count(Outcome::faithful) + count(Outcome::inexact); }

double Tally::mean_ulp() const {
  const uint64_t misrounded = scored() - count(Outcome::exact);
  return misrounded == 0 ? 0 : misrounded_ulps.value() / static_cast<double>(misrounded);
}

double Tally::correctly_rounded_fraction() const {
  return scored() == 0 ? std::nan("") : static_cast<double>(correctly_rounded) / static_cast<double>(scored());
}

void Tally::add(const SweepPoint& point) {
  ++outcomes[static_cast<size_t>(point.outcome)];
  if (!is_scored(point.outcome)) return;
  if (point.ulp <= ulp_bin_limit(0)) ++correctly_rounded;
  if (point.outcome != Outcome::exact) misrounded_ulps.add(point.ulp);
  max_ulp = std::max(max_ulp, point.ulp);
}

void Tally::merge(const Tally& other) {
  add_each(outcomes, other.outcomes);
  correctly_rounded += other.correctly_rounded;
  max_ulp = std::max(max_ulp, other.max_ulp);
  misrounded_ulps.merge(other.misrounded_ulps);
}

void keep_worst(std::vector<SweepPoint>& points, const SweepPoint& point) {
  if (points.size() >= worst_points && !worse(point, points.back())) return;
  points.insert(std::ranges::upper_bound(points, point, worse), point);
  if (points.size() > worst_points) points.pop_back();
}

Tally SweepTally::total() const {
  Tally sum;
  for (const auto& [start, slice] : slices) sum.merge(slice);
  return sum;
}

void SweepTally::add_fault(const SweepPoint& point) {
  const auto [kept, added] = faults.try_emplace(point.outcome, point);
  if (!added && worse(point, kept->second)) kept->second = point;
}

void SweepTally::merge(const SweepTally& other) {
  for (const auto& [start, slice] : other.slices) slices[start].merge(slice);
  add_each(histogram, other.histogram);
  for (const SweepPoint& point : other.worst) keep_worst(worst, point);
  for (const auto& [outcome, point] : other.faults) add_fault(point);
  group_maxima.merge(other.group_maxima);
  for (const SweepPoint& point : other.worst_groups) keep_worst(worst_groups, point);
}

std::vector<Binade> binades(const SweepTally& tally) {
  std::map<int64_t, Binade> by_value;
  for (const auto& [start, slice] : tally.slices) {
    Binade& binade = by_value[value_order(start & ~fraction_mask)];
    binade.negative = (start & sign_mask) != 0;
    binade.exponent = exponent_field(start) - 127;
    binade.tally.merge(slice);
  }
  std::vector<Binade> ordered;
  ordered.reserve(by_value.size());
  for (const auto& [order, binade] : by_value) ordered.push_back(binade);
  return ordered;
}

}  // namespace sfpusim
