// The axis of a sweep's plots.
#pragma once

#include <algorithm>
#include <cmath>

#include "report/accuracy.hpp"
#include "report/html/chart.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {

/// Where a slice is drawn: by its value if the sweep spans few binades, and otherwise by its place among the encodings,
/// which gives each binade the same width.
class InputAxis {
 public:
  explicit InputAxis(const Sweep& sweep) : name_(sweep.subject.operands[0].name) {
    for (const auto& [start, tally] : sweep.tally.slices) {
      if (tally.count(Outcome::special) < tally.inputs()) starts_.push_back(start);
    }
    std::ranges::sort(starts_, {}, value_order);
    constexpr size_t few_binades = 6;
    by_value_ = binades(sweep.tally).size() <= few_binades;
  }

  [[nodiscard]] const std::vector<uint32_t>& starts() const { return starts_; }

  [[nodiscard]] double position(size_t slice) const {
    return by_value_ ? float_of(starts_[slice]) : static_cast<double>(slice);
  }

  [[nodiscard]] html::Axis axis() const {
    if (by_value_) return {name_};
    html::Axis axis{name_ + ", on a logarithmic scale"};
    constexpr size_t most_ticks = 14;
    for (const int stride : {1, 2, 5, 10, 15, 30}) {
      axis.ticks = powers_of_ten(stride);
      if (axis.ticks.size() <= most_ticks) break;
    }
    return axis;
  }

  /// A point for each slice, of this sweep or of another over the same inputs.
  [[nodiscard]] std::vector<html::Point> largest_errors(const Sweep& sweep, bool logarithmic) const {
    const double least_drawn = logarithmic ? 0.1 : 0;
    std::vector<html::Point> points;
    for (size_t i = 0; i < starts_.size(); ++i) {
      const auto slice = sweep.tally.slices.find(starts_[i]);
      const bool scored = slice != sweep.tally.slices.end() && slice->second.scored() > 0;
      points.push_back({position(i), scored ? std::max(slice->second.max_ulp, least_drawn) : std::nan("")});
    }
    return points;
  }

 private:
  /// Those of either sign that some slice holds.
  [[nodiscard]] std::vector<html::Tick> powers_of_ten(int stride) const {
    constexpr int largest_power = 30;
    std::vector<html::Tick> ticks;
    for (const double sign : {-1, 1}) {
      for (int power = -largest_power; power <= largest_power; power += stride) {
        const double value = sign * std::pow(10, power);
        const uint32_t bits = bits_of(static_cast<float>(value));
        const auto next = std::ranges::lower_bound(starts_, value_order(bits), {}, value_order);
        if (next == starts_.end() || std::abs(value_order(*next) - value_order(bits)) > fraction_mask) continue;
        ticks.push_back({position(next - starts_.begin()), short_number(value)});
      }
    }
    return ticks;
  }

  std::string name_;
  std::vector<uint32_t> starts_;
  bool by_value_;
};

}  // namespace sfpusim
