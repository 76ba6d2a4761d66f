// The ways in which a step departs from exact arithmetic, and how a Procedure tells an explanation about its own.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/launch/graph.hpp"

namespace sfpusim {

/// docs/explain.md defines each.
enum class CauseKind : uint8_t {
  formula,
  input_rounding,
  unpack_narrowing,
  fidelity,
  fpu_rounding,
  approximation,
  dst_rounding,
  pack_rounding,
  shared_exponent,
  special_value,
  range,
  padding,
  hazard,
  stale_state,
  accumulation,
  erratum,
};

constexpr std::string_view name(CauseKind kind) {
  return std::array{"formula",       "input-rounding", "unpack-narrowing", "fidelity",        "fpu-rounding",
                    "approximation", "dst-rounding",   "pack-rounding",    "shared-exponent", "special-value",
                    "range",         "padding",        "hazard",           "stale-state",     "accumulation",
                    "erratum"}[static_cast<size_t>(kind)];
}

/// One step on the way from a node's exact meaning to what the device gives.
struct Stage {
  CauseKind kind = CauseKind::fpu_rounding;
  /// The node's result, in the node's shape, with this departure and all earlier ones. Any element type will do.
  Array values;
  /// Whole sentences on what the hardware did, with the figures that only the procedure knows: a bias, a step's number.
  std::string reason;
};

/// A Procedure with more than one way to go wrong. An explanation makes a rung of each stage and keeps its kind.
class StagedProcedure : public Procedure {
 public:
  /// The first stage departs from the node's meaning on `inputs`, and the last has the values that `run` gives.
  /// A stage that changes nothing may be left out.
  [[nodiscard]] virtual std::vector<Stage> stages(std::span<const Tensor* const> inputs,
                                                  const RunOptions& options) const = 0;

  /// Of its multiplications, where the settings name none.
  [[nodiscard]] virtual Fidelity fidelity() const { return Fidelity::hifi4; }
};

}  // namespace sfpusim
