#include "verify/profile.hpp"

#include <algorithm>
#include <cmath>

namespace sfpusim {
namespace {

constexpr size_t interval_count = 160;

/// Cuts the span of some positions into intervals.
class Intervals {
 public:
  /// `positions` is empty where they are the indices below `count`.
  Intervals(const Array& positions, size_t count) : high_(static_cast<double>(count)) {
    if (positions.size() == 0) return;
    low_ = HUGE_VAL;
    high_ = -HUGE_VAL;
    for (size_t i = 0; i < count; ++i) {
      if (!std::isfinite(positions[i])) continue;
      low_ = std::min(low_, positions[i]);
      high_ = std::max(high_, positions[i]);
    }
    // Equal widths would put most of such an input in the first interval.
    size_t small = 0;
    for (size_t i = 0; i < count && low_ > 0; ++i) small += positions[i] < high_ / interval_count ? 1 : 0;
    logarithmic_ = small > count / 4;
  }

  [[nodiscard]] bool logarithmic() const { return logarithmic_; }

  [[nodiscard]] size_t find(double position) const {
    const double share =
        logarithmic_ ? std::log(position / low_) / std::log(high_ / low_) : (position - low_) / (high_ - low_);
    return share > 0 ? std::min(static_cast<size_t>(share * interval_count), interval_count - 1) : 0;
  }

 private:
  double low_ = 0;
  double high_;
  bool logarithmic_ = false;
};

size_t ulp_bin(double ulp) {
  size_t bin = 0;
  while (bin + 1 < UlpHistogram().size() && ulp > ulp_bin_limit(bin)) ++bin;
  return bin;
}

bool follows_first_operand(const Prepared& prepared, const Shape& shape) {
  const std::optional<Meaning>& meaning = prepared.op.meaning;
  return !prepared.inputs.empty() && prepared.inputs[0].shape() == shape && (!meaning || is_elementwise(*meaning));
}

}  // namespace

ErrorProfile error_profile(const Prepared& prepared, const Result& result, const Threads& host) {
  ErrorProfile profile;
  if (!prepared.golden) return profile;
  const Array output =
      result.resolved.settings.raw ? from_raw_bits(result.output, result.output_dtype, result.name) : result.output;
  const Array golden = prepared.golden->broadcast_to(output.shape());
  Array positions;
  if (follows_first_operand(prepared, output.shape())) {
    positions = prepared.inputs[0];
    profile.operand = signature_of(prepared.resolved).operands.at(0);
    profile.sole_operand = prepared.inputs.size() == 1;
  }
  const Intervals intervals(positions, output.size());
  profile.logarithmic = intervals.logarithmic();

  std::vector<std::optional<ErrorProfile::Sample>> worst(interval_count);
  for (size_t i = 0; i < output.size(); ++i) {
    if (i % (size_t{1} << 20) == 0) check_cancelled(host);
    ErrorProfile::Sample sample{positions.size() == 0 ? static_cast<double>(i) : positions[i], golden[i], output[i],
                                std::nan("")};
    if (std::isfinite(sample.golden) && std::isfinite(sample.result)) {
      sample.ulp = ulp_error(sample.golden, sample.result, result.output_dtype);
      ++profile.histogram[ulp_bin(sample.ulp)];
    }
    if (!std::isfinite(sample.position)) continue;
    auto& kept = worst[intervals.find(sample.position)];
    if (!kept || std::isnan(kept->ulp) || sample.ulp > kept->ulp) kept = sample;
  }
  for (const auto& sample : worst) {
    if (sample) profile.samples.push_back(*sample);
  }
  return profile;
}

}  // namespace sfpusim
