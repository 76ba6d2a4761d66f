// One value of the card, and what it would be if only the first stages of the hardware made errors.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>

namespace sfpusim::tensix::shadow {

/// On a rung, its own stage and all earlier ones are on. The vector unit's code runs as it is on every rung.
enum Rung : uint8_t {
  all_off,
  unpack_narrowing,
  fidelity,
  fpu_rounding,
  accumulation,
  erratum,
  shared_exponent,
  pack_rounding,
  rung_count,
};

/// As the kinds of cause are spelt.
inline constexpr std::array<std::string_view, rung_count> rung_names{"approximation",   "unpack-narrowing", "fidelity",
                                                                     "fpu-rounding",    "accumulation",     "erratum",
                                                                     "shared-exponent", "pack-rounding"};

inline bool alike(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// The ways in which the vector unit can take a value out of range.
enum Excursion : uint8_t { overflow, flush, wrap, excursion_count };

struct Cell {
  std::array<double, rung_count> rungs{};
  uint8_t excursions = 0;  ///< A bit for each Excursion of a result on which it depends.

  static Cell constant(double value) {
    Cell cell;
    cell.rungs.fill(value);
    return cell;
  }

  [[nodiscard]] double all_on() const { return rungs.back(); }

  /// Anything that is not followed, such as a RISC-V core's store, may have replaced the value. It is then an input.
  [[nodiscard]] Cell or_else(double on_card) const { return alike(all_on(), on_card) ? *this : constant(on_card); }

  /// The stage turns the card's value into `to`. Each rung on which it is on takes the same error.
  void change(Rung stage, double to) {
    const double from = all_on();
    for (size_t rung = stage; rung < rung_count; ++rung) {
      double& value = rungs[rung];
      if (std::isfinite(from)) [[likely]] {
        value = to + (value - from);
      } else if (alike(value, from)) {
        value = to;
      }
    }
  }
};

using CellRow = std::array<Cell, 16>;

}  // namespace sfpusim::tensix::shadow
