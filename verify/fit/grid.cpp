#include "verify/fit/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sfpusim::fitting {
namespace {

/// The distance between neighbours. Where fp16 is normal, it has every bfloat16 value too.
double quantum(Grid grid, double value) {
  if (grid == Grid::built_in) return 1;
  const bool fp16 = std::abs(value) >= 0x1p-14 && std::abs(value) < 0x1p15;
  const int fraction = grid == Grid::single ? 23 : fp16 ? 10 : 7;
  return std::ldexp(1, std::max(std::ilogb(value), -126) - fraction);
}

}  // namespace

float nearest_on(Grid grid, double value) {
  const double limit = grid == Grid::built_in ? 1 : 0x1p127;
  value = std::isnan(value) ? 0 : std::clamp(value, -limit, limit);
  const double step = quantum(grid, value);
  return static_cast<float>(std::round(value / step) * step) + 0.0F;
}

Grid grid_of(float value) {
  if (nearest_on(Grid::built_in, value) == value) return Grid::built_in;
  return nearest_on(Grid::half, value) == value ? Grid::half : Grid::single;
}

std::vector<float> rounded_together(std::vector<double> values, std::span<const Grid> grids,
                                    std::span<const Direction> directions) {
  using Row = std::vector<long double>;
  const auto dot = [](const Row& a, const Row& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0L); };
  std::vector<Row> freedom(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    for (const Direction& direction : directions) freedom[i].push_back(direction.step[i]);
  }
  std::vector<size_t> left(values.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<float> rounded(values.size());
  while (!left.empty()) {
    const size_t next = std::ranges::min(
        left, {}, [&](size_t i) { return std::sqrt(dot(freedom[i], freedom[i])) / quantum(grids[i], values[i]); });
    std::erase(left, next);
    rounded[next] = nearest_on(grids[next], values[next]);
    const long double own = dot(freedom[next], freedom[next]);
    if (own == 0) continue;
    for (const size_t i : left) {
      const long double share = dot(freedom[i], freedom[next]) / own;
      values[i] += static_cast<double>(share * (rounded[next] - values[next]));
      for (size_t j = 0; j < directions.size(); ++j) freedom[i][j] -= share * freedom[next][j];
    }
  }
  return rounded;
}

}  // namespace sfpusim::fitting
