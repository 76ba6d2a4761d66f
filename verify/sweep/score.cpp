#include "verify/sweep/score.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "verify/sweep/score.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "base/doubles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

using namespace double_lanes::HWY_NAMESPACE;

/// Sums are kept in this many columns whatever the vector's width, so that they round the same way on every target.
constexpr size_t sum_columns = most_lanes;
/// Counts are padded to whole vectors of the narrowest element.
constexpr size_t padding = 16;

using Wide = hn::DFromV<V>;
using Narrow = hn::CappedTag<int32_t, padding>;

/// A dtype's values. Integers are a format with one binade, no subnormals and no overflow.
struct Grid {
  explicit Grid(DType dtype) {
    if (is_integer(dtype)) return;
    smallest = least_power = 0x1p-126;
    greatest_power = 0x1p127;
    too_large = 0x1p128;
    last_place = 1.0 / static_cast<double>(1U << fraction_bits(dtype));
  }

  double smallest = 0;
  double least_power = 1;
  double greatest_power = 1;
  double too_large = std::numeric_limits<double>::infinity();
  double last_place = 1;
};

HWY_INLINE V code(Outcome outcome) { return all(static_cast<double>(outcome)); }

HWY_INLINE V spacing_at(V value, const Grid& grid) {
  const V power = hn::And(value, all(std::numeric_limits<double>::infinity()));
  return hn::Mul(hn::Min(hn::Max(power, all(grid.least_power)), all(grid.greatest_power)), all(grid.last_place));
}

/// The outcome where a golden or a result is zero, subnormal or not finite. `ordinary` is what it would be otherwise.
HWY_INLINE V edge_outcome(V golden, V rounded, V result, V ordinary, const Grid& grid) {
  const auto small_golden = hn::Lt(hn::Abs(rounded), all(grid.smallest));
  const auto small_result = hn::Lt(hn::Abs(result), all(grid.smallest));
  const auto finite_golden = hn::Lt(hn::Abs(rounded), all(grid.too_large));
  const auto finite_result = hn::Lt(hn::Abs(result), all(grid.too_large));
  const V both_small = hn::IfThenElse(hn::Eq(golden, all(0)), code(Outcome::exact), code(Outcome::flushed));
  const V if_small_golden = hn::IfThenElse(small_result, both_small, code(Outcome::unflushed));
  const V if_finite =
      hn::IfThenElse(small_golden, if_small_golden, hn::IfThenElse(small_result, code(Outcome::zeroed), ordinary));
  const V if_not = hn::IfThenElse(hn::IsNaN(golden), code(Outcome::undefined), code(Outcome::overflow));
  return hn::IfThenElse(hn::Xor(finite_golden, finite_result), code(Outcome::mismatch),
                        hn::IfThenElse(finite_golden, if_finite, if_not));
}

/// A power of two's reciprocal, by negating its exponent.
HWY_INLINE V reciprocal_of_power(V power) {
  return from_bits(hn::Sub(hn::Set(words, uint64_t{2 * 1023} << 52), bits(power)));
}

void classify(const double* goldens, const double* results, size_t count, const Grid grid, ChunkScores& scores) {
  const hn::Rebind<int32_t, Wide> codes;
  const auto store = [&](size_t i, V outcome, V ulp, V misrounded_ulp) HWY_ATTR {
    hn::Store(hn::DemoteTo(codes, outcome), codes, &scores.outcomes[i]);
    hn::Store(ulp, doubles, &scores.ulps[i]);
    hn::Store(misrounded_ulp, doubles, &scores.misrounded_ulps[i]);
  };
  const auto finite = [&](V value) HWY_ATTR { return hn::Lt(hn::Abs(value), all(grid.too_large)); };
  const auto normal = [&](V value)
                          HWY_ATTR { return hn::And(hn::Ge(hn::Abs(value), all(grid.smallest)), finite(value)); };
  for (size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    const V golden = hn::Load(doubles, goldens + i);
    const V result = hn::Load(doubles, results + i);
    // Much of a sweep often lies outside the op's domain.
    if (hn::AllFalse(doubles, hn::Eq(golden, golden))) {
      store(i, hn::IfThenElse(finite(result), code(Outcome::mismatch), code(Outcome::undefined)), all(-1), all(0));
      continue;
    }
    // Adding 1.5 x 2^52 last places makes the host's own adder round at that place.
    const V shift = hn::Mul(spacing_at(golden, grid), all(0x1.8p52));
    const V rounded = hn::Sub(hn::Add(golden, shift), shift);
    const V spacing = spacing_at(rounded, grid);
    const V error = hn::Abs(hn::Sub(golden, result));
    const V ulp = hn::Mul(error, reciprocal_of_power(spacing));
    const auto exact = hn::Eq(rounded, result);
    if (hn::AllTrue(doubles, hn::And(exact, normal(result)))) {
      store(i, code(Outcome::exact), ulp, all(0));
      continue;
    }

    // The step down from a power of two is half the usual size.
    const V step = hn::Min(spacing, spacing_at(result, grid));
    const auto faithful = hn::And(hn::Le(hn::Abs(hn::Sub(rounded, result)), step), hn::Le(error, step));
    const V misrounded = hn::IfThenElse(faithful, code(Outcome::faithful), code(Outcome::inexact));
    const V ordinary = hn::IfThenElse(exact, code(Outcome::exact), misrounded);
    const auto both_normal = hn::And(normal(rounded), normal(result));
    if (hn::AllTrue(doubles, both_normal)) {
      store(i, ordinary, ulp, hn::IfThenZeroElse(exact, ulp));
      continue;
    }
    const V outcome = edge_outcome(golden, rounded, result, ordinary, grid);
    const V scored_ulp = hn::IfThenElseZero(both_normal, ulp);
    store(i, outcome, hn::IfThenElse(hn::Gt(outcome, code(Outcome::inexact)), all(-1), scored_ulp),
          hn::IfThenZeroElse(exact, scored_ulp));
  }
}

uint64_t count_equal(const int32_t* values, size_t count, int32_t wanted) {
  const Narrow d;
  auto found = hn::Zero(d);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    found = hn::Sub(found, hn::VecFromMask(d, hn::Eq(hn::Load(d, values + i), hn::Set(d, wanted))));
  }
  return hn::GetLane(hn::SumOfLanes(d, found));
}

uint64_t count_above(const double* values, size_t count, double limit) {
  const hn::RebindToSigned<Wide> counters;
  auto found = hn::Zero(counters);
  for (size_t i = 0; i < count; i += hn::Lanes(doubles)) {
    found = hn::Sub(found,
                    hn::BitCast(counters, hn::VecFromMask(doubles, hn::Gt(hn::Load(doubles, values + i), all(limit)))));
  }
  return hn::GetLane(hn::SumOfLanes(counters, found));
}

double largest(const double* values, size_t count) {
  V most = all(0);
  for (size_t i = 0; i < count; i += hn::Lanes(doubles)) most = hn::Max(most, hn::Load(doubles, values + i));
  return hn::GetLane(hn::MaxOfLanes(doubles, most));
}

double sum(const double* values, size_t count) {
  std::array<double, sum_columns> columns{};
  for (size_t column = 0; column < sum_columns; column += hn::Lanes(doubles)) {
    V total = all(0);
    for (size_t i = column; i < count; i += sum_columns) total = hn::Add(total, hn::Load(doubles, values + i));
    hn::StoreU(total, doubles, &columns[column]);
  }
  return std::accumulate(columns.begin(), columns.end(), 0.0);
}

}  // namespace

void widen_floats(const uint32_t* words, size_t count, double* out) {
  const hn::Rebind<uint32_t, Wide> bits;
  const hn::Rebind<float, Wide> floats;
  size_t i = 0;
  for (; i + hn::Lanes(doubles) <= count; i += hn::Lanes(doubles)) {
    hn::Store(hn::PromoteTo(doubles, hn::BitCast(floats, hn::LoadU(bits, words + i))), doubles, out + i);
  }
  for (; i < count; ++i) out[i] = float_of(words[i]);
}

Tally score_chunk(const double* goldens, const double* results, size_t count, DType dtype, ChunkScores& scores,
                  UlpHistogram& histogram) {
  classify(goldens, results, count, Grid(dtype), scores);
  const size_t padded = (count + padding - 1) / padding * padding;
  for (size_t i = count; i < padded; ++i) {
    scores.ulps[i] = -1;
    scores.misrounded_ulps[i] = 0;
    scores.outcomes[i] = static_cast<int32_t>(Outcome::special);
  }

  Tally tally;
  // Neighbours mostly share an outcome, so counting starts with the first element's.
  size_t outcome = scores.outcomes[0];
  for (size_t left = count; left > 0; outcome = (outcome + 1) % static_cast<size_t>(Outcome::special)) {
    tally.outcomes[outcome] = count_equal(scores.outcomes.data(), padded, static_cast<int32_t>(outcome));
    left -= tally.outcomes[outcome];
  }
  uint64_t above = tally.scored();
  if (above == 0) return tally;
  tally.max_ulp = largest(scores.ulps.data(), padded);
  if (above > tally.count(Outcome::exact)) tally.misrounded_ulps.add(sum(scores.misrounded_ulps.data(), padded));
  for (size_t bin = 0; above > 0; ++bin) {
    const bool last = bin + 1 == histogram.size() || tally.max_ulp <= ulp_bin_limit(bin);
    const uint64_t here = last ? above : above - count_above(scores.ulps.data(), padded, ulp_bin_limit(bin));
    if (bin == 0) tally.correctly_rounded = here;
    histogram[bin] += here;
    above -= here;
  }
  return tally;
}

}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(widen_floats);
HWY_EXPORT(score_chunk);

void widen(std::span<const uint32_t> words, DType dtype, ChunkValues& out) {
  if (is_integer(dtype)) {
    std::ranges::transform(words, out.values.begin(), [&](uint32_t word) { return value_of(word, dtype); });
    return;
  }
  simd_target();
  HWY_DYNAMIC_DISPATCH(widen_floats)(words.data(), words.size(), out.values.data());
}

void narrow_goldens(ChunkValues& goldens, DType dtype) {
  if (is_integer(dtype) || dtype == DType::float32) return;
  constexpr int dropped = 52 - fraction_bits(DType::float32);
  for (double& golden : goldens.values) {
    const auto bits = std::bit_cast<uint64_t>(golden);
    const uint64_t below_half = (uint64_t{1} << (dropped - 1)) - 1;
    const auto rounded = std::bit_cast<double>((bits + below_half + ((bits >> dropped) & 1)) >> dropped << dropped);
    golden = std::abs(golden) >= std::numeric_limits<double>::min() ? rounded : golden;
  }
}

Tally score(const ChunkValues& goldens, const ChunkValues& results, size_t count, DType dtype, ChunkScores& scores,
            UlpHistogram& histogram) {
  simd_target();
  return HWY_DYNAMIC_DISPATCH(score_chunk)(goldens.values.data(), results.values.data(), count, dtype, scores,
                                           histogram);
}

double fault_ulp(Outcome outcome, double golden, double result, DType dtype) {
  if (!std::isfinite(golden) || std::isnan(result)) return std::numeric_limits<double>::infinity();
  const double before_flush = outcome == Outcome::zeroed ? std::copysign(0x1p-126, golden) : result;
  return std::abs(golden - std::clamp(before_flush, -0x1p128, 0x1p128)) / spacing(golden, dtype);
}

}  // namespace sfpusim
#endif
