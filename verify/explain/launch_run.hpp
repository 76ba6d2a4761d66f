// A node that is a launch, run again under changes.
#pragma once

#include "sim/launch/switched/switched_launch.hpp"
#include "verify/explain/departure.hpp"

namespace sfpusim::explainer {

class LaunchRun {
 public:
  explicit LaunchRun(const NodeRun& run) : node(run), inputs_(run.inputs, run.node.type.shape, run.options) {}

  const NodeRun& node;

  [[nodiscard]] const Executable& device() const { return std::get<Executable>(node.node.action); }
  [[nodiscard]] const Threads& host() const { return node.options.host; }
  [[nodiscard]] const Shape& shape() const { return node.node.type.shape; }
  [[nodiscard]] std::span<const Tensor* const> inputs() const { return inputs_.tensors(); }
  [[nodiscard]] DType dst_format() const;

  [[nodiscard]] Values run(const Executable& executable, std::span<const Tensor* const> operands) const;
  /// The packed tile, before it is packed.
  [[nodiscard]] Values dst(const Launch& launch, Experiment experiment = {.interlocked = true}) const;
  [[nodiscard]] switched::Outcome run(const switched::SwitchedLaunch& launch, const switched::Setting& setting) const;

  /// Where row-major element `index` lies in an Outcome.
  [[nodiscard]] size_t position(size_t index) const {
    return node.options.layout == Layout::flat ? index : word_position(shape(), node.options.layout, index);
  }
  /// Between row-major order and an Outcome's, whose padding is NaN.
  [[nodiscard]] Values row_major(Doubles values) const;
  [[nodiscard]] Doubles in_tiles(const Values& values) const;

 private:
  LaunchInputs inputs_;
};

/// The first diagnostic of this kind as a reason, with its sentence after `lead`; nothing if there is none.
std::optional<Reason> diagnosed(const Executable& executable, Diagnostic::Kind kind, CauseKind cause,
                                std::string_view lead);

/// From the launch's meaning to the Dst that `clean` gives, through each of its switches.
void add_switched_departures(const LaunchRun& run, const Launch& clean, Departures& departures);

}  // namespace sfpusim::explainer
