// Moving one unit of a graph, a node or a composite that counts as one, onto the device.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "verify/explain/departure.hpp"
#include "verify/explain/exact.hpp"

namespace sfpusim::explainer {

struct Blame {
  std::string site;
  std::string op;
  Reason reason;
};

/// A departure of a unit's result, with who answers for the elements of each sort.
using BlameVisitor = std::function<void(const Departure&, const std::function<Blame(ElementClass)>&)>;

/// The graph's values on the device.
class DeviceRun {
 public:
  DeviceRun(const Op& op, std::span<const ExactStep> units, std::vector<Tensor> inputs, RunOptions options);

  /// Whether every value that it reads has been settled.
  [[nodiscard]] bool can_run(const ExactStep& unit) const;
  void run(const ExactStep& unit);
  /// Lets others read the values of a unit that has run. Frees, and lists, those that nothing else will read.
  std::vector<ValueId> settle(const ExactStep& unit);

  [[nodiscard]] const Values& values(ValueId value) const { return values_[value].values; }
  [[nodiscard]] bool holds(ValueId value) const { return values_[value].tensor != nullptr; }

  /// From `exact` to the result of a unit that has run.
  void visit(const ExactStep& unit, const Values& exact, const BlameVisitor& visitor) const;

 private:
  [[nodiscard]] std::vector<ValueId> read_by(const ExactStep& unit) const;
  [[nodiscard]] NodeRun node_run(size_t node) const;
  void visit_as_one(const ExactStep& unit, const Values& exact, const BlameVisitor& visitor) const;
  [[nodiscard]] Blame find_blame(const ExactStep& unit, const Departure& whole, ElementClass sort) const;

  const Op& op_;
  RunOptions options_;
  std::vector<size_t> readers_;  ///< Of each value, among the units that are not yet settled.
  std::vector<bool> settled_;
  std::vector<DeviceValue> values_;
};

}  // namespace sfpusim::explainer
