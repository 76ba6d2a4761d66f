// How far a result is from its golden. docs/metrics.md has the definitions.
#pragma once

#include <cstddef>
#include <span>

#include "arch/format.hpp"
#include "base/threads.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

struct Metrics {
  size_t elements = 0;
  double pcc = 1;  ///< tt-metal's sweeps of December 2023, special cases included.
  /// Pearson's formula did not apply, and a special case set `pcc`: one element, a constant, all zero or all NaN.
  bool pcc_degenerate = false;
  bool golden_constant = false;
  double max_atol = 0;  ///< As tt-metal prints them, so inf or NaN if any difference is.
  double max_rtol = 0;
  double max_ulp = 0;  ///< Over the elements where both sides are finite.
  size_t max_ulp_index = 0;
  size_t nonfinite_mismatches = 0;
  double mean_relative_error = 0;  ///< Capped at 1 an element; a non-finite mismatch counts 1.
};

/// |golden - value| in units of the dtype's spacing at the golden, with denormals on either side taken as zero.
double ulp_error(double golden, double value, DType dtype);

/// One side is NaN or infinite, and the other, the golden being rounded to the dtype, is not the same.
bool nonfinite_mismatch(double golden, double value, DType dtype);

/// The one-pass form. Sums are kept about each block's mean, so they stay accurate over billions of elements.
class MetricsAccumulator {
 public:
  explicit MetricsAccumulator(DType dtype) : dtype_(dtype) {}

  void add(std::span<const double> golden, std::span<const double> values);
  /// Takes in the elements that follow those seen so far.
  void merge(const MetricsAccumulator& later);
  [[nodiscard]] Metrics finish() const;

 private:
  /// One side's values, with the non-finite ones set to zero.
  struct Side {
    double mean = 0;
    double squares = 0;
    double low = 0;
    double high = 0;
    size_t nans = 0;
    bool any_nonzero = false;  ///< Before zeroing.
  };

  void add_block(std::span<const double> golden, std::span<const double> values);
  bool add_plain_block(std::span<const double> golden, std::span<const double> values);
  void add_squares(std::span<const double> golden, std::span<const double> values);
  void compare(double golden, double value, size_t index);

  DType dtype_;
  Metrics metrics_;
  Side golden_;
  Side values_;
  double products_ = 0;
  double relative_sum_ = 0;
  bool equal_ = true;
};

/// The result does not depend on the number of threads.
Metrics measure(const Array& golden, const Array& values, DType dtype, const Threads& host = {});

}  // namespace sfpusim
