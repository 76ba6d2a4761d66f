// The stages by which one node leaves exact arithmetic, found by experiment.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/language/op.hpp"
#include "verify/explain/reasons.hpp"
#include "verify/explain/values.hpp"

namespace sfpusim::language {
struct MatrixWork;
struct ProductWork;
}  // namespace sfpusim::language

namespace sfpusim::explainer {

/// Where a departure happens. Those of a `known` cause are not sorted by their values. A `rounding` lies inside a
/// kernel, and a `stage` anywhere in a program's op, so an infinity that comes of an ordinary value is not their work.
enum class RoundingSite : uint8_t { known, host, unpacker, fpu, kernel, rounding, packer, stage };

/// Values before and after a change.
using ValueChange = std::pair<Values, Values>;

struct Departure {
  RoundingSite place = RoundingSite::known;
  Reason ordinary;
  DType format = DType::float32;  ///< The narrowest that the values pass through there.
  Values before;
  Values after;
  std::vector<Values> operands;  ///< Of the node, in its shape; none for a function of whole arrays.
  std::optional<ValueChange>
      inner;  ///< At the stage itself, if more of the node follows. Elements are sorted by these.
};

using DepartureVisitor = std::function<void(const Departure&)>;

/// What a departure did to one element.
enum class ElementClass : uint8_t { unchanged, special, range, ordinary };

inline constexpr std::array changed_sorts{ElementClass::special, ElementClass::range, ElementClass::ordinary};

ElementClass sort_element(const Departure& departure, size_t index);
Reason reason_for(const Departure& departure, ElementClass sort);

/// Hands a visitor each of a series of values that differs from the one before.
class Departures {
 public:
  Departures(Values exact, std::vector<Values> operands, DepartureVisitor visit, Threads host)
      : last_(std::move(exact)), operands_(std::move(operands)), visit_(std::move(visit)), host_(std::move(host)) {}

  [[nodiscard]] const Values& last() const { return last_; }
  [[nodiscard]] const std::vector<Values>& operands() const { return operands_; }
  void add(RoundingSite place, Reason reason, DType format, const Values& values,
           std::optional<ValueChange> inner = std::nullopt);

  /// A conversion to `dtype`. To a block float it is two: each value's own rounding, then the shared exponent.
  void add_conversion(RoundingSite place, Reason reason, DType dtype, const Values& values);
  void add_pack(DType dtype, const Values& values);

 private:
  Values last_;
  std::vector<Values> operands_;
  DepartureVisitor visit_;
  Threads host_;
};

/// A value on the device.
struct DeviceValue {
  std::shared_ptr<const Tensor> tensor;
  Values values;
};

DeviceValue device_value(Tensor tensor, const Threads& host);

/// A node that has run.
struct NodeRun {
  const Node& node;
  const NodeInfo& info;
  std::vector<const Tensor*> inputs;
  std::vector<Values> operands;
  Values result;
  const RunOptions& options;
  std::map<size_t, double> scalars;  ///< The operands that are scalars, as they were written.
};

/// From `exact` to the node's result.
void visit_departures(const NodeRun& run, const Values& exact, const DepartureVisitor& visit);

/// The parts of it for each kind of node.
void add_launch_departures(const NodeRun& run, Departures& departures);
void add_product_departures(const language::ProductWork& work, const NodeRun& run, Departures& departures);
void add_matrix_departures(const language::MatrixWork& work, const NodeRun& run, Departures& departures);

}  // namespace sfpusim::explainer
