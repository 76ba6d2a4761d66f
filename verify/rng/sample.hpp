// Samples of a uniform law, as the numbers that arch/ordinal.hpp gives their values.
#pragma once

#include <cstdint>
#include <vector>

#include "arch/ordinal.hpp"
#include "verify/rng/rng.hpp"

namespace sfpusim::rng {

/// Bin i holds the ordinals from edges[i] up to edges[i + 1].
using Edges = std::vector<int64_t>;

struct Sample {
  DType dtype = DType::bfloat16;
  double low = 0;
  double high = 1;
  int64_t first = 0;  ///< The range holds the ordinals [first, end).
  int64_t end = 0;
  std::vector<int64_t> inside;  ///< Sorted.
  std::vector<double> outside;

  Sample(const Array& values, DType dtype, double low, double high);

  [[nodiscard]] double value(int64_t ordinal) const { return value_at(ordinal, dtype); }
  [[nodiscard]] double width() const { return value(end) - value(first); }
  [[nodiscard]] size_t count(int64_t from, int64_t to) const;
  /// Each value is as likely as the gap above it.
  [[nodiscard]] double share(int64_t from, int64_t to) const { return (value(to) - value(from)) / width(); }
  /// As many bins as can each have this share.
  [[nodiscard]] Edges bins(double least_share) const;
  /// The shortest text that tells the value from its neighbours.
  [[nodiscard]] std::string text(double value) const;
};

/// shares.cpp
RngTest shares_test(const Sample& sample, const Edges& edges, const std::string& name);
RngTest low_bits_test(const Sample& sample);

}  // namespace sfpusim::rng
