// The part of the metrics that vectors can do, in any order, with the same bits.
#pragma once

#include <span>

namespace sfpusim {

/// The worst errors so far.
struct ErrorRecords {
  double rtol;
  double ulp;
  double unit_at_one;  ///< A lower bound on the dtype's spacing from 1 to 2, or 0 if it is always 1.
};

struct BlockScan {
  struct Range {
    double low;
    double high;
  };

  bool ordinary;  ///< All are zero, or well inside fp32's range. Otherwise the rest means nothing.
  bool may_set_rtol;
  bool may_set_ulp;
  double max_atol;
  Range golden;
  Range values;
};

inline constexpr size_t scan_step = 8;

/// For a multiple of `scan_step` elements. Writes each one's relative error, capped at 1.
BlockScan scan_block(std::span<const double> golden, std::span<const double> values, const ErrorRecords& records,
                     double* relative);

}  // namespace sfpusim
