// Searching a kernel's marked constants in the device's arithmetic. docs/own-kernels.md describes it.
#pragma once

#include "verify/sweep/sweep.hpp"

namespace sfpusim {

struct FitOptions {
  std::optional<SweepRange> range;
  /// The ULP that may be given up for constants that load faster. By default `usual_slack` for a 16-bit result, and 0.
  std::optional<double> slack;
  std::optional<GoldenFunction> golden;
};

inline constexpr double usual_slack = 0.125;

struct FittedConstant {
  uint32_t line = 0;
  float before = 0;
  float after = 0;
  /// False if no instruction loads it as it is written, so it was left alone.
  bool searched = true;
  int loads = 0;  ///< The instructions that load it in a tile's loop.
};

struct Fit {
  std::string file;
  std::string source;
  std::string edited;  ///< The same as `source` if nothing better was found.
  std::vector<FittedConstant> constants;
  Sweep before;
  Sweep after;  ///< Of `edited`, compiled.
  size_t tries = 0;
};

Fit fit(const Case& c, const FitOptions& options, const Threads& host = {});

}  // namespace sfpusim
