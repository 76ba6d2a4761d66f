// What trials on one tile say of a launch's kernels, so that only the switches that matter are tried on every tile.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sim/launch/switched/switched_launch.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::explainer {

/// A line at which values leave the range, and the elements that this spoils.
struct RangeLoss {
  switched::Marking how = switched::Marking::range;
  switched::Line line;
  std::vector<bool> elements;
};

/// Runs a launch with this marking. `exact` and `plain` are in the order of its outcome.
using MarkedRun = std::function<switched::Outcome(switched::Marking)>;

/// A flush or an overflow counts where keeping the value at least halves the error. A wrap cannot be switched off, and
/// many are meant, so it counts only where the error stands out from that of the elements that meet none.
std::vector<RangeLoss> find_range_losses(const switched::SwitchedLaunch& launch, const MarkedRun& run,
                                         std::span<const double> exact, std::span<const double> plain);

struct KernelSurvey {
  /// Every switch that is a stage is off. A rounding without which the kernel does worse is part of its method.
  switched::Setting ideal;
  std::vector<switched::Switch> leaders;  ///< The few of the kernels' that do most, each of which makes a rung.
  bool idle = false;                      ///< But for their roundings, the kernels change nothing.
  bool loses_range = false;
};

/// `exact` and `device` are in the order of Tensor::words, with NaN for padding. In `start`, the kernels' switches are
/// on.
KernelSurvey survey_kernels(const switched::SwitchedLaunch& launch, std::span<const Tensor* const> inputs,
                            std::span<const double> exact, std::span<const double> device, switched::Setting start);

}  // namespace sfpusim::explainer
