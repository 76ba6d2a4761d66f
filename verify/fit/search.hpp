// The search for constants. It knows them only by the errors that they give.
#pragma once

#include <span>
#include <vector>

namespace sfpusim::fitting {

/// In ULP.
struct Score {
  double largest = 0;
  double mean = 0;

  /// The mean only decides between values whose largest errors are alike.
  [[nodiscard]] double merit() const { return largest + mean / 64; }
};

class Objective {
 public:
  virtual ~Objective() = default;

  /// Signed, in ULP, at inputs that change only when `score` is called.
  virtual std::vector<double> errors(std::span<const float> values) = 0;
  /// It may be too low, but not if its merit is below `to_beat`.
  virtual Score score(std::span<const float> values, double to_beat) = 0;
};

struct SearchOptions {
  std::vector<bool> costly;  ///< The constants for which fewer loads are better.
  double slack = 0;          ///< The ULP that may be given up for fewer loads.
  double probe = 16;         ///< A change in ULP that is well above rounding, and still nearly linear.
};

/// Gauss-Newton steps to the least squares and then the least maximum, and a seeded random walk among the values
/// near that. Then it makes one constant after another cheaper to load, for as long as the slack lasts. If that ends
/// above 1 ULP, it starts again with larger steps.
std::vector<float> search(Objective& objective, std::vector<float> start, const SearchOptions& options);

}  // namespace sfpusim::fitting
