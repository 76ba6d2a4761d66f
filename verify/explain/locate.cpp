#include "verify/explain/locate.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "verify/explain/figures.hpp"

namespace sfpusim::explainer {
namespace {

constexpr size_t nan_key = 0xffff;
constexpr size_t most_intervals = 3;

/// Intervals that hold more of the input than this say nothing.
constexpr double most_elements = 0.9;

/// An effect that is not confined to a few intervals is called concentrated if this much of it falls on so few.
constexpr double bulk_of_effect = 0.8;
constexpr double few_elements = 0.2;

/// The top 16 bits of the float32, in the order of the values.
size_t key_of(double value) {
  if (std::isnan(value)) return nan_key;
  const uint32_t top = bits_of(static_cast<float>(value)) >> 16;
  return top >= 0x8000 ? 0xffff - top : top + 0x8000;
}

struct Bin {
  size_t count = 0;
  size_t affected = 0;
  double effect = 0;
  double low = HUGE_VAL;  ///< Of the affected elements; above `high` if they are NaN.
  double high = -HUGE_VAL;

  [[nodiscard]] bool nan() const { return affected > 0 && low > high; }

  void take(const Bin& other) {
    count += other.count;
    affected += other.affected;
    effect += other.effect;
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
};

using Stretch = std::span<const Bin>;

Bin sum(Stretch bins) {
  Bin total;
  for (const Bin& bin : bins) total.take(bin);
  return total;
}

std::vector<Stretch> affected_stretches(Stretch bins) {
  std::vector<Stretch> stretches;
  for (size_t first = 0; first < bins.size(); ++first) {
    if (bins[first].affected == 0) continue;
    size_t end = first + 1;
    while (end < bins.size() && bins[end].affected > 0 && !bins[end].nan()) ++end;
    stretches.push_back(bins.subspan(first, end - first));
    first = end - 1;
  }
  return stretches;
}

/// The stretch with the fewest elements that holds `effect`.
Stretch densest_stretch(Stretch bins, double effect) {
  Stretch best = bins;
  size_t best_count = SIZE_MAX;
  double held = 0;
  size_t count = 0;
  for (size_t first = 0, last = 0; last < bins.size(); ++last) {
    held += bins[last].effect;
    count += bins[last].count;
    for (; first < last && held - bins[first].effect >= effect; ++first) {
      held -= bins[first].effect;
      count -= bins[first].count;
    }
    if (held < effect || count >= best_count) continue;
    best = bins.subspan(first, last + 1 - first);
    best_count = count;
  }
  return best;
}

std::string interval_text(const std::string& name, Stretch stretch, Stretch bins) {
  const Bin total = sum(stretch);
  if (total.nan()) return name + " = nan";
  if (total.low == total.high) return fmt::format("{} = {}", name, operand_figure(total.low));
  const int digits = digits_apart(total.low, total.high);
  const bool from_lowest = stretch.data() == bins.data();
  const bool to_highest = &stretch.back() == &bins.back();
  if (from_lowest && !to_highest) return fmt::format("{} <= {}", name, figure(total.high, digits));
  if (to_highest && !from_lowest) return fmt::format("{} >= {}", name, figure(total.low, digits));
  return fmt::format("{} <= {} <= {}", figure(total.low, digits), name, figure(total.high, digits));
}

/// Counted on the values, since the bins at an interval's ends may hold elements outside it.
double share_within(const Values& values, std::span<const InputRange::Interval> intervals) {
  size_t count = 0;
  for (const auto& [low, high] : intervals) {
    for (size_t i = 0; i < values.size(); ++i) {
      const double value = values[i];
      count += static_cast<size_t>(std::isnan(low) ? std::isnan(value) : (value >= low) & (value <= high));
    }
  }
  return static_cast<double>(count) / static_cast<double>(values.size());
}

InputRange range_of(const std::string& name, const std::vector<Stretch>& stretches, Stretch bins) {
  InputRange range{.operand = name};
  Bin covered;
  std::vector<std::string> parts;
  for (const Stretch stretch : stretches) {
    const Bin total = sum(stretch);
    covered.take(total);
    range.intervals.push_back(total.nan() ? InputRange::Interval{NAN, NAN}
                                          : InputRange::Interval{total.low, total.high});
    parts.push_back(interval_text(name, stretch, bins));
  }
  const Bin all = sum(bins);

  range.share_of_effect = covered.affected == all.affected ? 1 : covered.effect / all.effect;
  range.text = join(parts, " or ");
  return range;
}

}  // namespace

OperandBins::OperandBins(std::string name, Values values)
    : name_(std::move(name)), values_(std::move(values)), bin_of_(values_.size()) {
  std::vector<size_t> by_key(nan_key + 1, 0);
  for (size_t i = 0; i < bin_of_.size(); ++i) {
    bin_of_[i] = static_cast<uint16_t>(key_of(values_[i]));
    ++by_key[bin_of_[i]];
  }
  for (size_t& entry : by_key) {
    if (entry == 0) continue;
    counts_.push_back(entry);
    entry = counts_.size() - 1;
  }
  for (uint16_t& bin : bin_of_) bin = static_cast<uint16_t>(by_key[bin]);
}

std::optional<InputRange> OperandBins::locate(std::span<const double> gains, double sign) const {
  std::vector<Bin> bins(counts_.size());
  for (size_t b = 0; b < bins.size(); ++b) bins[b].count = counts_[b];
  for (size_t i = 0; i < gains.size(); ++i) {
    if (gains[i] == 0) continue;
    const double value = values_[i];
    bins[bin_of_[i]].take({0, 1, std::max(0.0, gains[i] * sign), value, value});
  }
  const Bin all = sum(bins);
  if (all.effect == 0) return std::nullopt;
  const std::vector<Stretch> stretches = affected_stretches(bins);
  const auto narrow = [&](InputRange range, double most) {
    range.share_of_elements = share_within(values_, range.intervals);
    return range.share_of_elements <= most ? std::optional(std::move(range)) : std::nullopt;
  };
  if (stretches.size() <= most_intervals) {
    if (auto range = narrow(range_of(name_, stretches, bins), most_elements)) return range;
  }
  const Stretch densest = densest_stretch(bins, bulk_of_effect * all.effect);
  if (auto range = narrow(range_of(name_, {densest}, bins), few_elements)) return range;
  return InputRange{.operand = name_, .intervals = range_of(name_, {bins}, bins).intervals};
}

std::optional<InputRange> locate(std::span<const OperandBins> operands, std::span<const double> gains, double sign) {
  std::optional<InputRange> best;
  for (const OperandBins& operand : operands) {
    std::optional<InputRange> range = operand.locate(gains, sign);
    if (range && (!best || range->share_of_elements < best->share_of_elements)) best = std::move(range);
  }
  return best;
}

}  // namespace sfpusim::explainer
