#include "report/html/axis.hpp"

#include <algorithm>
#include <cmath>

#include "report/accuracy.hpp"

namespace sfpusim::html {
namespace {

/// Beyond this the distance between an axis's ends could overflow.
constexpr double largest_shown = 1e300;

/// 1, 2 or 5 times a power of ten, which cuts `span` into at most six steps.
double round_step(double span) {
  const double least = span / 6;
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Scale::Scale(const Axis& axis, std::vector<double> values, bool rounded) : logarithmic_(axis.logarithmic) {
  values.insert(values.end(), axis.cover.begin(), axis.cover.end());
  std::erase_if(values, [&](double value) { return !shows(value); });
  if (!values.empty()) {
    low_ = linear(std::ranges::min(values));
    high_ = linear(std::ranges::max(values));
  }
  const double size = std::max(std::abs(low_), std::abs(high_));
  if (high_ - low_ <= std::max(1e-12 * size, 1 / largest_shown)) {
    const double margin = logarithmic_ || size * largest_shown < 1e3 ? 0.5 : size / 10;
    low_ -= margin;
    high_ += margin;
  }
  if (!axis.ticks.empty()) {
    ticks_ = axis.ticks;
    return;
  }
  const double step = std::max(round_step(high_ - low_), logarithmic_ ? 1.0 : 0.0);
  if (rounded || logarithmic_) {
    low_ = std::floor(low_ / step + 1e-9) * step;
    high_ = std::max(std::ceil(high_ / step - 1e-9) * step, low_ + step);
  }
  const int digits = std::max(4, static_cast<int>(std::log10(std::max(size, step) / step)) + 2);
  const double first = std::ceil(low_ / step - 1e-9);
  for (int i = 0; (first + i) * step <= high_ + 1e-9 * step; ++i) {
    const double at = (first + i) * step;
    const double value = logarithmic_ ? std::pow(10, at) : at;
    ticks_.push_back({value, short_number(value, digits)});
  }
}

bool Scale::shows(double value) const {
  return std::abs(value) < largest_shown && (!logarithmic_ || value * largest_shown > 1);
}

double Scale::linear(double value) const { return logarithmic_ ? std::log10(value) : value; }

double Scale::position(double value) const { return (linear(value) - low_) / (high_ - low_); }

}  // namespace sfpusim::html
