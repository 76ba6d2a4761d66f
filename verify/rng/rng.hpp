// Whether a random op draws what it claims to. docs/random.md describes the tests.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/run.hpp"

namespace sfpusim {

struct RngOptions {
  /// The range to test, and the op's parameters of these names if it has them. By default what the op's law says.
  std::optional<double> low;
  std::optional<double> high;
  double false_alarm = 1e-6;  ///< How often a perfect generator may fail, all tests together.
};

/// Why a test failed.
struct RngCause {
  std::string kind;  ///< "rounds-onto-high", "shifted-lanes".
  std::string message;
};

struct RngTest {
  std::string name;  ///< "range", "shares", "lanes".
  bool skipped = false;
  bool passed = true;
  /// How often a perfect generator does as badly. None for a test that such a generator always passes.
  std::optional<double> p_value;
  std::string message;           ///< What was measured, or why nothing was.
  std::vector<RngCause> causes;  ///< Empty if it passed.
};

struct ValueCount {
  double value = 0;
  size_t count = 0;
  double expected = 0;  ///< 0 for a value outside the range.
};

/// The samples in [low, high). For a mask, the non-zero results among the elements with such a probability.
struct RngBin {
  double low = 0;
  double high = 0;
  size_t count = 0;
  double expected = 0;
};

struct RngResult {
  Result run;
  Distribution::Kind law = Distribution::Kind::uniform;
  double low = 0;  ///< Of a uniform law.
  double high = 1;
  size_t samples = 0;
  size_t out_of_range = 0;
  double false_alarm = 0;
  double threshold = 0;  ///< A test fails if its p-value is below this.
  bool passed = true;
  std::vector<RngTest> tests;
  /// Every value of the range, and the commonest outside it, in order. Empty if the range holds more than 4,096.
  std::vector<ValueCount> counts;
  std::vector<RngBin> histogram;  ///< At most 64 bins.
  /// For each two lanes, the strongest correlation at any offset that was tried. Empty if that test was skipped.
  std::vector<std::vector<double>> lane_correlation;
};

/// Without a shape or an input file, it draws 2^20 samples.
RngResult test_rng(const Case& given, const RngOptions& options = {}, const Threads& host = {});

}  // namespace sfpusim
