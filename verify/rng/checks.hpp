// The groups of tests. Each adds its own to the result, with the causes that a failure would have; `test_rng` then
// decides which p-values are too small.
#pragma once

#include <string>
#include <vector>

#include "verify/rng/rng.hpp"

namespace sfpusim::rng {

/// A chi-square test needs each of its bins to expect this many.
inline constexpr double least_expected = 20;

/// For each element, in row-major order, how far it is from its mean, and the variance of that. An element that says
/// nothing has 0 for both.
struct Scores {
  std::vector<float> centred;
  std::vector<float> variance;
};

/// uniform.cpp: the range, the shares of the values, and their low bits.
Scores check_uniform(RngResult& result);

/// mask.cpp: the values, and how many are kept. Both arrays have the result's shape.
Scores check_mask(const Array& chances, const Array& kept_values, RngResult& result);

/// independence.cpp: lanes, successive draws, tiles and cores.
void check_independence(const Scores& scores, const Threads& host, RngResult& result);

inline RngTest skipped(std::string name, std::string why) {
  return {.name = std::move(name), .skipped = true, .message = std::move(why)};
}

/// "16.7%"
std::string share_of(size_t count, size_t total);

}  // namespace sfpusim::rng
