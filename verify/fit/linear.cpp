#include "verify/fit/linear.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sfpusim::fitting {
namespace {

double mean_product(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size());
}

void add_scaled(std::vector<double>& to, const std::vector<double>& from, double factor) {
  for (size_t i = 0; i < to.size(); ++i) to[i] += factor * from[i];
}

/// Each row ends with its right-hand side. The matrix is positive definite, so it needs no pivoting.
std::vector<double> solved(std::vector<std::vector<double>> rows) {
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; j < rows.size(); ++j) {
      if (j != i) add_scaled(rows[j], rows[i], -rows[j][i] / rows[i][i]);
    }
  }
  std::vector<double> solution(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) solution[i] = rows[i].back() / rows[i][i];
  return solution;
}

}  // namespace

void orthonormalise(std::vector<Direction>& directions) {
  for (auto next = directions.begin(); next != directions.end(); ++next) {
    for (auto done = directions.begin(); done != next; ++done) {
      const double shared = mean_product(next->effect, done->effect);
      add_scaled(next->effect, done->effect, -shared);
      add_scaled(next->step, done->step, -shared);
    }
    const double size = std::sqrt(mean_product(next->effect, next->effect));
    const bool matters = size > 1e-6;
    for (double& effect : next->effect) effect = matters ? effect / size : 0;
    for (double& step : next->step) step /= matters ? size : 1;
  }
}

std::vector<double> best_move(std::span<const Direction> directions, std::span<const double> errors, int rounds) {
  const size_t count = directions.size();
  std::vector<std::pair<size_t, double>> weights;
  for (size_t i = 0; i < errors.size(); ++i) {
    const auto changes = [&](const Direction& direction) { return direction.effect[i] != 0; };
    if (std::ranges::any_of(directions, changes)) weights.emplace_back(i, 1);
  }
  std::vector<double> move(count);
  for (int round = 0; round < rounds && !weights.empty(); ++round) {
    std::vector<std::vector<double>> normal(count, std::vector<double>(count + 1));
    std::vector<double> row(count + 1);
    for (const auto& [i, weight] : weights) {
      for (size_t j = 0; j < count; ++j) row[j] = directions[j].effect[i];
      row[count] = -errors[i];
      for (size_t j = 0; j < count; ++j) add_scaled(normal[j], row, weight * row[j]);
    }
    for (size_t j = 0; j < count; ++j) normal[j][j] += 1e-9;
    move = solved(std::move(normal));

    double heaviest = 0;
    for (auto& [i, weight] : weights) {
      double error = errors[i];
      for (size_t j = 0; j < count; ++j) error += move[j] * directions[j].effect[i];
      weight *= std::abs(error);
      heaviest = std::max(heaviest, weight);
    }
    std::erase_if(weights, [&](const auto& entry) { return !(entry.second > 1e-12 * heaviest); });
    for (auto& entry : weights) entry.second /= heaviest;
  }
  return move;
}

}  // namespace sfpusim::fitting
