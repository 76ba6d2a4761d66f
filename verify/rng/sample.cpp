#include "verify/rng/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace sfpusim::rng {

Sample::Sample(const Array& values, DType dtype, double low, double high)
    : dtype(dtype), low(low), high(high), first(ordinal_from(low, dtype)), end(ordinal_from(high, dtype)) {
  inside.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    if (value >= low && value < high) {
      // A denormal counts as the value below it.
      inside.push_back(std::max(ordinal_up_to(value, dtype), first));
    } else {
      outside.push_back(value);
    }
  }
  std::ranges::sort(inside);
}

size_t Sample::count(int64_t from, int64_t to) const {
  return std::ranges::lower_bound(inside, to) - std::ranges::lower_bound(inside, from);
}

Edges Sample::bins(double least_share) const {
  Edges edges{first};
  while (true) {
    const int64_t next = std::max(edges.back() + 1, ordinal_from(value(edges.back()) + least_share * width(), dtype));
    if (next >= end || share(next, end) < least_share) break;
    edges.push_back(next);
  }
  edges.push_back(end);
  return edges;
}

std::string Sample::text(double value) const {
  if (std::isnan(value)) return "nan";
  const bool as_float = !is_integer(dtype) && std::abs(value) < 0x1p128;
  return as_float ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

}  // namespace sfpusim::rng
