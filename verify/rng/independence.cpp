// Whether samples are independent across the structure that made them: lanes, successive draws, tiles and cores.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "verify/rng/checks.hpp"
#include "verify/rng/statistics.hpp"

namespace sfpusim::rng {
namespace {

/// How far apart, in draws or in tiles, copies are looked for.
constexpr int reach = 4;

/// A correlation above this is taken for a copy.
constexpr double copy_correlation = 0.9;

/// A copy shows less clearly through a mask, or where only some tiles repeat; but nothing else correlates this much.
constexpr double partial_copy_correlation = 0.25;

/// How many later cores each core is compared with, and how many draws apart.
constexpr size_t core_reach = 128;
constexpr int core_lag = 2;

double dot(std::span<const float> a, std::span<const float> b) {
  const size_t size = std::min(a.size(), b.size());
  constexpr size_t width = 16;
  double total = 0;
  size_t at = 0;
  // Separate sums, which the compiler can keep in vectors, over runs short enough for float.
  while (at + width <= size) {
    std::array<float, width> sums{};
    for (const size_t end = std::min(size, at + 4096); at + width <= end; at += width) {
#pragma GCC unroll 16
      for (size_t i = 0; i < width; ++i) sums[i] += a[at + i] * b[at + i];
    }
    total += std::accumulate(sums.begin(), sums.end(), 0.0);
  }
  for (; at < size; ++at) total += a[at] * b[at];
  return total;
}

/// The scores of one lane, tile or core, in the order in which they were drawn.
struct Stream {
  std::span<const float> centred;
  double energy = 0;  ///< The sum of their squares.
  double spread = 0;  ///< The sum of their variances' squares.

  Stream(const Scores& scores, size_t first, size_t size) : centred(std::span(scores.centred).subspan(first, size)) {
    const auto variance = std::span(scores.variance).subspan(first, size);
    energy = dot(centred, centred);
    spread = dot(variance, variance);
  }
};

/// A sum of products of scores, which independence centres on 0.
struct Evidence {
  double sum = 0;
  double variance = 0;  ///< No less than the true one, by the Cauchy-Schwarz inequality.
  double most = 0;      ///< What the sum would be for exact copies.

  /// Pairs each score of `a` with the one `lag` places later in `b`.
  void add(const Stream& a, const Stream& b, int lag) {
    const auto skip = [](const Stream& s, int count) {
      return s.centred.subspan(std::min<size_t>(std::max(count, 0), s.centred.size()));
    };
    sum += dot(skip(a, -lag), skip(b, lag));
    variance += std::sqrt(a.spread * b.spread);
    const auto [shorter, longer] = std::minmax({a.centred.size(), b.centred.size()});
    most += std::sqrt(a.energy * b.energy * static_cast<double>(shorter) / static_cast<double>(longer));
  }

  [[nodiscard]] double correlation() const { return most > 0 ? std::clamp(sum / most, -1.0, 1.0) : 0; }
};

struct Comparison {
  size_t a = 0;
  size_t b = 0;
  int lag = 0;
  Evidence evidence;
};

class Independence {
 public:
  Independence(const Scores& scores, const Threads& host, RngResult& result)
      : host_(host), result_(result), lanes_(chip(result.run.resolved.settings.arch).lanes) {
    const Shape& shape = result.run.output.shape();
    tiles_ = tile_count(shape, Layout::tiled);
    by_tile_ = by_lane_ = {std::vector<float>(tiles_ * tile_size), std::vector<float>(tiles_ * tile_size)};
    for (size_t i = 0; i < scores.centred.size(); ++i) {
      const auto [draw, lane] = draw_and_lane(word_position(shape, Layout::tiled, i));
      by_tile_.centred[draw * lanes_ + lane] = by_lane_.centred[lane * draws() + draw] = scores.centred[i];
      by_tile_.variance[draw * lanes_ + lane] = by_lane_.variance[lane * draws() + draw] = scores.variance[i];
      largest_ = std::max<double>(largest_, scores.centred[i] * scores.centred[i]);
    }
    for (size_t tile = 0; tile < tiles_; ++tile)
      core_of_.push_back(core_of_tile(tile, tiles_, result.run.resolved.cores));
  }

  std::vector<RngTest> tests() {
    std::vector<Stream> lanes;
    for (size_t lane = 0; lane < lanes_; ++lane) lanes.emplace_back(by_lane_, lane * draws(), draws());
    return {lanes_test(lanes), draws_test(lanes), tiles_test(), tile_means_test(), cores_test()};
  }

 private:
  /// Of one lane, over all tiles.
  [[nodiscard]] size_t draws() const { return tiles_ * tile_size / lanes_; }

  /// A vector is four rows of Dst. With 32 lanes it is their even columns, and the next is their odd ones.
  [[nodiscard]] std::pair<size_t, size_t> draw_and_lane(size_t position) const {
    if (lanes_ == 64) return {position / 64, position % 64};
    return {position / 64 * 2 + position % 2, position % 64 / 2};
  }

  /// The test of the most telling comparison, allowing for how many were made.
  template <class Explain>
  RngTest judge(const char* name, const std::vector<Comparison>& all, const char* if_none, Explain explain) const {
    const auto log_p = [&](const Evidence& e) { return log_tail_bound(e.sum, e.variance, largest_); };
    if (all.empty()) return skipped(name, if_none);
    if (largest_ == 0) return skipped(name, "the samples do not vary");
    const auto could_fail = [&](const Comparison& c) {
      const double best = log_p({c.evidence.most, c.evidence.variance});
      return best + std::log(all.size()) < std::log(result_.false_alarm);
    };
    if (std::ranges::none_of(all, could_fail)) return skipped(name, "too few samples");
    const Comparison worst = std::ranges::min(all, {}, [&](const Comparison& c) { return log_p(c.evidence); });
    const double correlation = worst.evidence.correlation();
    return {.name = name,
            .p_value = std::min(std::exp(log_p(worst.evidence)) * static_cast<double>(all.size()), 1.0),
            .message = fmt::format("strongest of {} correlations: {:.3f}", all.size(), correlation),
            .causes = {explain(worst, correlation)}};
  }

  void compare(const std::vector<Stream>& streams, std::vector<Comparison>& all) const {
    parallel_blocks(all.size(), 64, host_, [&](size_t first, size_t count) {
      for (Comparison& c : std::span(all).subspan(first, count)) c.evidence.add(streams[c.a], streams[c.b], c.lag);
    });
  }

  RngTest lanes_test(const std::vector<Stream>& lanes) {
    std::vector<Comparison> all;
    for (size_t a = 0; a < lanes_ && tiles_ > 0; ++a) {
      for (size_t b = a + 1; b < lanes_; ++b) {
        for (int lag = -reach; lag <= reach; ++lag) all.push_back({a, b, lag});
      }
    }
    compare(lanes, all);
    RngTest test = judge("lanes", all, "no samples", lanes_cause);
    if (test.skipped) return test;
    auto& matrix = result_.lane_correlation;
    matrix.assign(lanes_, std::vector<double>(lanes_));
    for (size_t lane = 0; lane < lanes_; ++lane) matrix[lane][lane] = 1;
    for (const Comparison& c : all) {
      const double correlation = c.evidence.correlation();
      if (std::abs(correlation) > std::abs(matrix[c.a][c.b])) matrix[c.a][c.b] = matrix[c.b][c.a] = correlation;
    }
    return test;
  }

  static RngCause lanes_cause(const Comparison& c, double correlation) {
    const size_t leader = c.lag < 0 ? c.b : c.a;
    const size_t follower = c.lag < 0 ? c.a : c.b;
    const std::string delay = c.lag == 0 ? "" : fmt::format(" {} draws behind", std::abs(c.lag));
    const std::string seen =
        fmt::format("Lane {} follows{} lane {}, with correlation {:.2f}", follower, delay, leader, correlation);
    if (c.lag != 0 && correlation > partial_copy_correlation)
      return {"shifted-lanes", seen + ": the lanes are shifted copies of one stream."};
    if (correlation > copy_correlation) return {"repeated-lanes", seen + ": they share their draws."};
    return {"correlated-lanes", seen + "."};
  }

  [[nodiscard]] RngTest draws_test(const std::vector<Stream>& lanes) const {
    std::vector<Comparison> all;
    for (int lag = 1; lag <= reach && tiles_ > 0; ++lag) {
      all.push_back({.lag = lag});
      for (const Stream& lane : lanes) all.back().evidence.add(lane, lane, lag);
    }
    return judge("draws", all, "no samples", [](const Comparison& c, double correlation) {
      return RngCause{"correlated-draws",
                      fmt::format("In one lane, draws {} apart have correlation {:.2f}: the state moves on too little "
                                  "between them.",
                                  c.lag, correlation)};
    });
  }

  [[nodiscard]] RngTest tiles_test() const {
    std::vector<Stream> tiles;
    for (size_t tile = 0; tile < tiles_; ++tile) tiles.emplace_back(by_tile_, tile * tile_size, tile_size);
    std::vector<Comparison> all;
    for (int apart = 1; apart <= reach; ++apart) {
      Comparison comparison{.lag = apart};
      bool any = false;
      for (size_t tile = apart; tile < tiles_; ++tile) {
        if (core_of_[tile - apart] != core_of_[tile]) continue;
        comparison.evidence.add(tiles[tile - apart], tiles[tile], 0);
        any = true;
      }
      if (any) all.push_back(comparison);
    }
    return judge("tiles", all, "no core has two tiles", [](const Comparison& c, double correlation) {
      const std::string seen = fmt::format("On one core, tiles {} apart have correlation {:.2f}", c.lag, correlation);
      if (correlation < partial_copy_correlation) return RngCause{"correlated-tiles", seen + "."};
      return RngCause{"repeated-tiles", seen + ": the generator starts over, as when it is seeded for each tile."};
    });
  }

  /// Weak correlations that no one comparison shows still add up within a tile.
  [[nodiscard]] RngTest tile_means_test() const {
    ChiSquare chi;
    size_t used = 0;
    for (size_t at = 0; at < by_tile_.centred.size(); at += tile_size) {
      const auto sum = [&](const std::vector<float>& v) { return std::accumulate(&v[at], &v[at] + tile_size, 0.0); };
      const double variance = sum(by_tile_.variance);
      if (!(variance > least_expected * largest_)) continue;
      chi.add(sum(by_tile_.centred), variance);
      ++used;
    }
    if (largest_ == 0 && tiles_ > 0) return skipped("tile-means", "the samples do not vary");
    if (used < 2) return skipped("tile-means", "too few samples");
    // The scores were centred, which takes one degree of freedom if every tile was used.
    chi.freedom = used == tiles_ ? used - 1 : used;
    const double excess = chi.statistic / static_cast<double>(chi.freedom);
    const std::string message = fmt::format(
        "The means of tiles scatter {:.2g} times as widely as independent samples would, as if a tile held "
        "{:.0f} of them and not 1,024.",
        std::sqrt(excess), tile_size / excess);
    return {.name = "tile-means", .p_value = chi.p_value(), .message = chi.text(), .causes = {{"tile-means", message}}};
  }

  [[nodiscard]] RngTest cores_test() const {
    std::vector<Stream> cores;
    for (size_t first = 0, end = 0; first < tiles_; first = end) {
      end = std::ranges::upper_bound(core_of_, core_of_[first]) - core_of_.begin();
      cores.emplace_back(by_tile_, first * tile_size, (end - first) * tile_size);
    }
    std::vector<Comparison> all;
    for (size_t a = 0; a < cores.size(); ++a) {
      for (size_t b = a + 1; b < std::min(cores.size(), a + 1 + core_reach); ++b) {
        for (int lag = -core_lag; lag <= core_lag; ++lag) all.push_back({a, b, lag * static_cast<int>(lanes_)});
      }
    }
    compare(cores, all);
    return judge("cores", all, "fewer than two cores have a tile", [](const Comparison& c, double correlation) {
      const std::string seen = fmt::format("Cores {} and {} have correlation {:.2f}{}", c.a, c.b, correlation,
                                           c.lag == 0 ? "" : " at an offset");
      if (correlation < copy_correlation)
        return RngCause{"correlated-cores", seen + ": their seeds are too much alike."};
      return RngCause{"repeated-cores", seen + ": they draw the same stream, as when they share a seed."};
    });
  }

  const Threads& host_;
  RngResult& result_;
  size_t lanes_;
  size_t tiles_ = 0;
  Scores by_tile_;  ///< The same scores twice, with 0 for padding.
  Scores by_lane_;
  std::vector<size_t> core_of_;
  double largest_ = 0;  ///< Of any product of two scores.
};

}  // namespace

void check_independence(const Scores& scores, const Threads& host, RngResult& result) {
  for (RngTest& test : Independence(scores, host, result).tests()) result.tests.push_back(std::move(test));
}

}  // namespace sfpusim::rng
