#include "verify/metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "base/error.hpp"
#include "verify/metrics_scan.hpp"

namespace sfpusim {
namespace {

constexpr size_t piece_size = 1024;
constexpr double smallest_normal = 0x1p-126;

double flushed(double value) { return std::abs(value) < smallest_normal ? 0 : value; }

/// tt-metal's goldens are fp32, so what lies outside that range is an infinity or a zero to its metrics.
double in_fp32_range(double value) {
  const double size = std::abs(value);
  if (size >= 0x1.ffffffp127) return std::copysign(std::numeric_limits<double>::infinity(), value);
  return size <= 0x1p-150 ? 0 : value;
}

/// As torch.max: a NaN wins.
double larger(double a, double b) { return b > a || std::isnan(b) ? b : a; }

}  // namespace

double ulp_error(double golden, double value, DType dtype) {
  return std::abs(flushed(golden) - flushed(value)) / spacing(golden, dtype);
}

bool nonfinite_mismatch(double golden, double value, DType dtype) {
  if (std::abs(golden) < 0x1p127 && std::abs(value) < 0x1p127) return false;
  const auto held = [&](double v) { return is_integer(dtype) ? v : round_to(v, dtype); };
  golden = held(golden);
  value = held(value);
  if (std::isnan(golden) || std::isnan(value)) return std::isnan(golden) != std::isnan(value);
  return (std::isinf(golden) || std::isinf(value)) && golden != value;
}

/// The figures that are not sums of squares, for one element.
void MetricsAccumulator::compare(double golden, double value, size_t index) {
  if (!(std::abs(golden) < 0x1p127 && std::abs(value) < 0x1p127)) {
    if (nonfinite_mismatch(golden, value, dtype_)) {
      ++metrics_.nonfinite_mismatches;
      relative_sum_ += 1;
      return;
    }
    if (!std::isfinite(golden) || !std::isfinite(value)) return;
  }
  const double error = std::abs(golden - value);
  if (error == 0) return;
  relative_sum_ += std::min(1.0, error / std::abs(golden));
  // A unit is at least 2^-24 of the golden, or 2^-8 in the narrow formats, so most elements cannot set a record.
  const double least_unit = is_integer(dtype_) ? 1 : std::abs(golden) * (dtype_ == DType::float32 ? 0x1p-24 : 0x1p-8);
  if (error + smallest_normal <= metrics_.max_ulp * least_unit) return;
  if (const double ulp = ulp_error(golden, value, dtype_); ulp > metrics_.max_ulp) {
    metrics_.max_ulp = ulp;
    metrics_.max_ulp_index = index;
  }
}

/// For a block's accumulator that has its means, and finite values.
void MetricsAccumulator::add_squares(std::span<const double> golden, std::span<const double> values) {
  equal_ = std::ranges::equal(golden, values, [&](double a, double b) {
    return is_integer(dtype_) ? a == b : static_cast<float>(a) == static_cast<float>(b);
  });
  std::array<double, 3> sums{};
  for (size_t i = 0; i < golden.size(); ++i) {
    const double a = golden[i] - golden_.mean;
    const double b = values[i] - values_.mean;
    sums = {sums[0] + a * a, sums[1] + b * b, sums[2] + a * b};
  }
  golden_.squares = sums[0];
  values_.squares = sums[1];
  products_ = sums[2];
}

/// The quick way, for a block that has only ordinary values and sets no record.
bool MetricsAccumulator::add_plain_block(std::span<const double> golden, std::span<const double> values) {
  if (golden.size() % scan_step != 0) return false;
  std::array<double, piece_size> relative;
  const double unit_at_one = is_integer(dtype_) ? 0 : spacing(1, dtype_);
  const BlockScan scan =
      scan_block(golden, values, {metrics_.max_rtol, metrics_.max_ulp, unit_at_one}, relative.data());
  if (!scan.ordinary || scan.may_set_rtol || scan.may_set_ulp) return false;

  std::array<double, 3> sums{};
  for (size_t i = 0; i < golden.size(); ++i) sums = {sums[0] + golden[i], sums[1] + values[i], sums[2] + relative[i]};
  const auto side = [&](double sum, BlockScan::Range range) {
    return Side{sum / static_cast<double>(golden.size()), 0, range.low, range.high, 0,
                range.low != 0 || range.high != 0};
  };
  MetricsAccumulator block(dtype_);
  block.metrics_.elements = golden.size();
  block.metrics_.max_atol = scan.max_atol;
  block.golden_ = side(sums[0], scan.golden);
  block.values_ = side(sums[1], scan.values);
  block.relative_sum_ = sums[2];
  block.add_squares(golden, values);
  merge(block);
  return true;
}

void MetricsAccumulator::add_block(std::span<const double> golden, std::span<const double> values) {
  if (add_plain_block(golden, values)) return;
  const size_t count = golden.size();
  MetricsAccumulator block(dtype_);
  block.metrics_.elements = count;
  block.metrics_.max_ulp = metrics_.max_ulp;
  std::array<double, piece_size> g;
  std::array<double, piece_size> v;
  for (size_t i = 0; i < count; ++i) {
    block.compare(golden[i], values[i], i);
    g[i] = in_fp32_range(golden[i]);
    v[i] = in_fp32_range(values[i]);
    const double error = std::abs(g[i] - v[i]);
    block.metrics_.max_atol = larger(block.metrics_.max_atol, error);
    block.metrics_.max_rtol = larger(block.metrics_.max_rtol, error / std::abs(v[i]));
  }
  const auto zero_nonfinite = [count](std::array<double, piece_size>& data) {
    Side side{.low = std::numeric_limits<double>::max(), .high = std::numeric_limits<double>::lowest()};
    for (size_t i = 0; i < count; ++i) {
      side.nans += std::isnan(data[i]) ? 1 : 0;
      side.any_nonzero |= data[i] != 0;
      data[i] = std::isfinite(data[i]) ? data[i] : 0;
      side.low = std::min(side.low, data[i]);
      side.high = std::max(side.high, data[i]);
      side.mean += data[i];
    }
    side.mean /= static_cast<double>(count);
    return side;
  };
  block.golden_ = zero_nonfinite(g);
  block.values_ = zero_nonfinite(v);
  block.add_squares({g.data(), count}, {v.data(), count});
  merge(block);
}

void MetricsAccumulator::add(std::span<const double> golden, std::span<const double> values) {
  for (size_t first = 0; first < golden.size(); first += piece_size) {
    const size_t count = std::min(piece_size, golden.size() - first);
    add_block(golden.subspan(first, count), values.subspan(first, count));
  }
}

// The sums are joined by the pairwise update of Chan, Golub and LeVeque.
void MetricsAccumulator::merge(const MetricsAccumulator& later) {
  if (later.metrics_.elements == 0) return;
  if (metrics_.elements == 0) {
    *this = later;
    return;
  }
  const auto mine = static_cast<double>(metrics_.elements);
  const double share =
      static_cast<double>(later.metrics_.elements) / (mine + static_cast<double>(later.metrics_.elements));
  const auto join = [&](Side& side, const Side& other) {
    const double step = other.mean - side.mean;
    side = {side.mean + step * share,      side.squares + other.squares + step * step * mine * share,
            std::min(side.low, other.low), std::max(side.high, other.high),
            side.nans + other.nans,        side.any_nonzero || other.any_nonzero};
    return step;
  };
  products_ += later.products_ + join(golden_, later.golden_) * join(values_, later.values_) * mine * share;
  relative_sum_ += later.relative_sum_;
  equal_ = equal_ && later.equal_;
  if (later.metrics_.max_ulp > metrics_.max_ulp) {
    metrics_.max_ulp = later.metrics_.max_ulp;
    metrics_.max_ulp_index = metrics_.elements + later.metrics_.max_ulp_index;
  }
  metrics_.max_atol = larger(metrics_.max_atol, later.metrics_.max_atol);
  metrics_.max_rtol = larger(metrics_.max_rtol, later.metrics_.max_rtol);
  metrics_.nonfinite_mismatches += later.metrics_.nonfinite_mismatches;
  metrics_.elements += later.metrics_.elements;
}

Metrics MetricsAccumulator::finish() const {
  Metrics result = metrics_;
  const size_t count = result.elements;
  result.mean_relative_error = count == 0 ? 0 : relative_sum_ / static_cast<double>(count);
  // A golden is an fp32 to tt-metal, so a double's last bits do not make it vary.
  result.golden_constant = is_integer(dtype_) ? golden_.low == golden_.high
                                              : static_cast<float>(golden_.low) == static_cast<float>(golden_.high);
  result.pcc_degenerate = result.golden_constant || values_.low == values_.high;
  if (golden_.nans == count || values_.nans == count) {
    result.pcc = golden_.nans == values_.nans ? 1 : 0;
  } else if (golden_.any_nonzero != values_.any_nonzero) {
    result.pcc = 0;
  } else if (equal_ || result.pcc_degenerate) {
    result.pcc = equal_ ? 1 : 0;
  } else {
    result.pcc = std::clamp(products_ / std::sqrt(golden_.squares * values_.squares), -1.0, 1.0);
  }
  return result;
}

Metrics measure(const Array& golden, const Array& values, DType dtype, const Threads& host) {
  if (golden.size() != values.size()) {
    fail(ErrorKind::input, "the golden has shape {}, but the result has shape {}", to_string(golden.shape()),
         to_string(values.shape()));
  }
  constexpr size_t share = 64 * piece_size;
  std::vector<MetricsAccumulator> pieces((golden.size() + share - 1) / share, MetricsAccumulator(dtype));
  parallel_blocks(golden.size(), share, host, [&](size_t start, size_t length) {
    std::array<double, piece_size> g;
    std::array<double, piece_size> v;
    MetricsAccumulator sums(dtype);
    for (size_t first = start; first < start + length; first += piece_size) {
      const size_t count = std::min(piece_size, start + length - first);
      sums.add(golden.view(first, {g.data(), count}), values.view(first, {v.data(), count}));
    }
    pieces[start / share] = sums;
  });
  MetricsAccumulator total(dtype);
  for (const MetricsAccumulator& sums : pieces) total.merge(sums);
  return total.finish();
}

}  // namespace sfpusim
