// The ways in which a step departs from exact arithmetic.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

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

}  // namespace sfpusim
