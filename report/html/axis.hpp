// A chart's axis: its extent, its ticks and where a value falls on it.
#pragma once

#include <string>
#include <vector>

namespace sfpusim::html {

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string label;
  bool logarithmic = false;
  std::vector<double> cover;  ///< Values to include besides the data: 0, or what a neighbouring chart shows.
  std::vector<Tick> ticks;    ///< By default round numbers.
};

/// An axis fitted to its data.
class Scale {
 public:
  /// With `rounded`, the ends move out to the next round number.
  Scale(const Axis& axis, std::vector<double> values, bool rounded);

  /// False for a value that is not finite, or not positive on a logarithmic axis.
  [[nodiscard]] bool shows(double value) const;
  /// From 0 at the low end to 1 at the high end.
  [[nodiscard]] double position(double value) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  [[nodiscard]] double linear(double value) const;

  bool logarithmic_;
  double low_ = 0;  ///< Both ends are logarithms on a logarithmic axis.
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace sfpusim::html
