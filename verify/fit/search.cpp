#include "verify/fit/search.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>
#include <tuple>

#include "verify/fit/grid.hpp"

namespace sfpusim::fitting {
namespace {

constexpr int lawson_rounds = 120;

struct Candidate {
  std::vector<float> values;
  std::vector<Grid> grids;
  Score score;
};

std::vector<double> moved(std::span<const float> values, std::span<const Direction> directions,
                          std::span<const double> move, double factor) {
  std::vector<double> result(values.begin(), values.end());
  for (size_t j = 0; j < directions.size(); ++j) {
    for (size_t i = 0; i < result.size(); ++i) result[i] += factor * move[j] * directions[j].step[i];
  }
  return result;
}

/// A wrong exponent gives errors of any size, which would drown the rest.
double squared_loss(const std::vector<double>& errors) {
  double sum = 0;
  for (const double error : errors) sum += std::log1p(error * error / 16);
  return sum;
}

class Search {
 public:
  Search(Objective& objective, const SearchOptions& options, bool bold)
      : objective_(objective), options_(options), bold_(bold) {}

  Candidate run(std::vector<float> start) {
    const std::vector<Grid> grids(start.size(), Grid::single);
    const Candidate given{start, grids, objective_.score(start, HUGE_VAL)};
    for (const float value : start) scales_.push_back(value == 0 ? 1 : std::abs(value));
    Candidate best = best_descent(given);
    wander(best, 100 * start.size());
    const double most = std::min(best.score.largest + options_.slack, given.score.largest);
    shorten(best, most);
    wander(best, 100 * start.size());
    return best;
  }

 private:
  /// The largest step for a constant. One that shrinks with it is less likely to cross a jump, but leaves it stuck if
  /// it passes near zero. A bold search keeps the scale that it started with.
  [[nodiscard]] double scale_of(std::span<const float> values, size_t i) const {
    const double size = std::abs(values[i]);
    if (bold_) return std::max(scales_[i], size);
    return size == 0 ? 1 : size;
  }

  /// Rounding makes the slopes noisy, and may lead one descent astray, so a bold search makes several.
  Candidate best_descent(const Candidate& given) {
    Candidate best = given;
    for (const double factor : {1.0, 0.5, 2.0}) {
      probe_ = factor * options_.probe;
      Candidate next = given;
      std::vector<Direction> directions = axes(next);
      fit_squares(next, directions);
      descend(next, directions, 8);
      const bool better = next.score.merit() < best.score.merit();
      if (better || directions_.empty()) directions_ = std::move(directions);
      if (better) best = std::move(next);
      if (!bold_) break;
    }
    probe_ = options_.probe;
    return best;
  }

  /// One for each constant that may take any value.
  [[nodiscard]] std::vector<Direction> axes(const Candidate& at) const {
    std::vector<Direction> directions;
    for (size_t i = 0; i < at.values.size(); ++i) {
      if (at.grids[i] != Grid::single) continue;
      directions.push_back({std::vector<double>(at.values.size())});
      directions.back().step[i] = scale_of(at.values, i) / 1024;
    }
    return directions;
  }

  std::vector<double> errors_along(std::span<const float> values, const Direction& direction, double factor) {
    std::vector<float> there(values.size());
    for (size_t i = 0; i < there.size(); ++i)
      there[i] = nearest_on(Grid::single, values[i] + factor * direction.step[i]);
    return objective_.errors(there);
  }

  /// By central differences, with a step that is scaled until it changes the errors by about the probe.
  void measure(std::span<const float> values, Direction& direction) {
    for (int attempt = 0;; ++attempt) {
      direction.effect = errors_along(values, direction, 1);
      const std::vector<double> behind = errors_along(values, direction, -1);
      std::vector<double> sizes(behind.size());
      for (size_t i = 0; i < behind.size(); ++i) {
        direction.effect[i] = (direction.effect[i] - behind[i]) / 2;
        sizes[i] = std::abs(direction.effect[i]);
      }
      const auto typical = sizes.end() - 1 - static_cast<std::ptrdiff_t>(sizes.size() / 256);
      std::nth_element(sizes.begin(), typical, sizes.end());
      double factor = probe_ / std::max(*typical, probe_ / 64);
      factor = std::max(factor, 1.0 / 1024);
      for (size_t i = 0; i < values.size(); ++i) {
        if (direction.step[i] != 0) factor = std::min(factor, scale_of(values, i) / std::abs(direction.step[i]));
      }
      if (attempt == 5 || (factor > 0.3 && factor < 3)) break;
      for (double& step : direction.step) step *= factor;
    }
    // A jump, as where a result overflows, has no slope.
    for (double& effect : direction.effect) effect = std::abs(effect) > 64 * probe_ ? 0 : effect;
  }

  void linearise(std::span<const float> values, std::vector<Direction>& directions) {
    for (Direction& direction : directions) measure(values, direction);
    orthonormalise(directions);
  }

  void fit_squares(Candidate& at, std::vector<Direction>& directions) {
    for (int round = 0; round < 24; ++round) {
      linearise(at.values, directions);
      std::vector<double> errors = objective_.errors(at.values);
      const double before = squared_loss(errors);
      const double limit = 0.25 * probe_ * probe_ * probe_;
      for (double& error : errors) error = std::clamp(error, -limit, limit);
      const std::vector<double> move = best_move(directions, errors, 1);
      double least = before;
      const std::vector<float> from = at.values;
      for (const double factor : {1.0, 0.5, 0.2, 0.05}) {
        std::vector<float> values = rounded_together(moved(from, directions, move, factor), at.grids, directions);
        const double loss = squared_loss(objective_.errors(values));
        if (loss < least) std::tie(least, at.values) = std::pair(loss, std::move(values));
      }
      if (round >= 2 && least > 0.99 * before) break;
    }
    at.score = objective_.score(at.values, HUGE_VAL);
  }

  bool offer(Candidate& best, std::vector<double> values, std::span<const Direction> directions) {
    std::vector<float> rounded = rounded_together(std::move(values), best.grids, directions);
    if (rounded == best.values && std::isfinite(best.score.largest)) return false;
    const Score score = objective_.score(rounded, best.score.merit());
    if (score.merit() >= best.score.merit()) return false;
    best.values = std::move(rounded);
    best.score = score;
    return true;
  }

  void descend(Candidate& best, std::vector<Direction>& directions, int rounds) {
    for (int round = 0; round < rounds && !directions.empty(); ++round) {
      linearise(best.values, directions);
      const std::vector<double> move = best_move(directions, objective_.errors(best.values), lawson_rounds);
      const std::vector<float> from = best.values;
      bool better = false;
      for (const double factor : {1.0, 0.7, 0.4, 0.15}) {
        better = offer(best, moved(from, directions, move, factor), directions) || better;
      }
      if (!better && round > 0) break;
    }
  }

  /// The standard's distributions differ between libraries, and its generator does not.
  double uniform() { return std::ldexp(static_cast<double>(random_()), -32); }

  std::vector<double> near(std::span<const float> values, double ulp) {
    std::vector<double> move(directions_.size());
    for (double& part : move) part = uniform() - uniform();
    return moved(values, directions_, move, ulp * std::exp2(-1 - 8 * uniform()));
  }

  void wander(Candidate& best, size_t tries) {
    for (size_t i = 0; i < tries; ++i) offer(best, near(best.values, std::max(best.score.largest, 0.5)), directions_);
  }

  Candidate on_grid(const Candidate& from, size_t constant, Grid grid) {
    Candidate next{from.values, from.grids, {HUGE_VAL}};
    next.grids[constant] = grid;
    offer(next, {from.values.begin(), from.values.end()}, directions_);
    for (int i = 0; i < 6; ++i) offer(next, near(from.values, from.score.largest), directions_);
    return next;
  }

  void shorten(Candidate& best, double most) {
    std::set<std::pair<size_t, Grid>> tried;
    while (true) {
      std::vector<std::pair<Candidate, std::pair<size_t, Grid>>> choices;
      for (size_t i = 0; i < best.values.size(); ++i) {
        if (!options_.costly[i]) continue;
        for (const Grid grid : {Grid::built_in, Grid::half}) {
          if (grid >= best.grids[i] || tried.contains({i, grid})) continue;
          Candidate next = on_grid(best, i, grid);
          if (next.score.largest <= 3 * most) {
            choices.emplace_back(std::move(next), std::pair{i, grid});
          } else {
            tried.emplace(i, grid);
          }
        }
      }
      if (choices.empty()) return;
      // The built-in values come first, while the most constants are free to make up for them.
      auto& [next, choice] = *std::ranges::min_element(
          choices, {}, [](const auto& each) { return std::pair(each.second.second, each.first.score.merit()); });
      tried.insert(choice);
      std::vector<Direction> others = axes(next);
      descend(next, others, 3);
      wander(next, 25 * best.values.size());
      if (next.score.largest <= most) best = std::move(next);
    }
  }

  Objective& objective_;
  const SearchOptions& options_;
  bool bold_;
  std::vector<double> scales_;
  double probe_ = 0;
  std::vector<Direction> directions_;
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same search gives the same values.
};

}  // namespace

std::vector<float> search(Objective& objective, std::vector<float> start, const SearchOptions& options) {
  const Candidate careful = Search(objective, options, false).run(start);
  if (careful.score.largest <= 1) return careful.values;
  const Candidate bold = Search(objective, options, true).run(std::move(start));
  return bold.score.merit() < careful.score.merit() ? bold.values : careful.values;
}

}  // namespace sfpusim::fitting
