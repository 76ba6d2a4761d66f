// A sweep's statistics. Tallies merge exactly, so no figure depends on the order in which the work was done.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "arch/format.hpp"

namespace sfpusim {

/// What became of one input. The first three are scored: they have a ULP error.
enum class Outcome : uint8_t {
  exact,      ///< The golden rounded to the dtype.
  faithful,   ///< One step from that, and no further than that step from the golden.
  inexact,    ///< Any other scored result.
  flushed,    ///< The golden is subnormal, and the result is 0.
  zeroed,     ///< The golden is normal, and the result is 0.
  unflushed,  ///< The golden is subnormal or 0, and the result is normal.
  overflow,   ///< The golden is too large for the dtype, and the result is not finite.
  undefined,  ///< The golden is NaN, and the result is not finite.
  mismatch,   ///< Exactly one side is finite.
  special,    ///< An operand is zero, subnormal, infinite or NaN.
};

inline constexpr std::array<std::string_view, 10> outcome_names{
    "exact", "faithful", "inexact", "flushed", "zeroed", "unflushed", "overflow", "undefined", "mismatch", "special"};

constexpr std::string_view name(Outcome outcome) { return outcome_names[static_cast<size_t>(outcome)]; }
constexpr bool is_scored(Outcome outcome) { return outcome <= Outcome::inexact; }

/// Results that are wrong although they have no ULP error.
inline constexpr std::array fault_outcomes{Outcome::mismatch, Outcome::zeroed, Outcome::unflushed};

/// One input and its result, as words (arch/format.hpp).
struct SweepPoint {
  std::vector<uint32_t> operands;
  uint32_t result = 0;
  double golden = 0;
  double ulp = 0;
  Outcome outcome = Outcome::exact;
};

/// Orders by falling error, then by rising encoding.
bool worse(const SweepPoint& a, const SweepPoint& b);

/// A fixed-point sum of ULP errors. Limb i counts units of 2^(32 (i - 2)), and carries wait until `value`.
struct ExactSum {
  std::array<uint64_t, 13> limbs{};

  void add(double term);
  void merge(const ExactSum& other);
  [[nodiscard]] double value() const;
};

/// The statistics of some set of inputs.
struct Tally {
  std::array<uint64_t, outcome_names.size()> outcomes{};
  uint64_t correctly_rounded = 0;  ///< Scored inputs within 0.5 ULP.
  double max_ulp = 0;
  ExactSum misrounded_ulps;  ///< Of the faithful and inexact inputs.

  [[nodiscard]] uint64_t count(Outcome outcome) const { return outcomes[static_cast<size_t>(outcome)]; }
  [[nodiscard]] uint64_t inputs() const;
  [[nodiscard]] uint64_t scored() const;
  /// Over the faithful and inexact inputs; 0 if there are none.
  [[nodiscard]] double mean_ulp() const;
  /// NaN if nothing was scored.
  [[nodiscard]] double correctly_rounded_fraction() const;

  /// Takes in one input.
  void add(const SweepPoint& point);
  void merge(const Tally& other);
};

/// Each bin counts the errors above the limit of the bin before it, up to its own. The last has no limit.
using UlpHistogram = std::array<uint64_t, 27>;
constexpr double ulp_bin_limit(size_t bin) { return 0.5 * static_cast<double>(uint64_t{1} << bin); }

inline constexpr size_t worst_points = 10;

/// Keeps `points` in order, and no longer than `worst_points`.
void keep_worst(std::vector<SweepPoint>& points, const SweepPoint& point);

struct SweepTally {
  /// By the first operand's value, cut to the slice's start and held as fp32 bits. No slice spans two binades.
  std::map<uint32_t, Tally> slices;
  UlpHistogram histogram{};
  std::vector<SweepPoint> worst;
  /// The worst input of each fault outcome. Its `ulp` is the least error that would explain it.
  std::map<Outcome, SweepPoint> faults;
  /// For one 32-bit operand: the worst scored input of each 65,536 encodings, which is what cards' reports count.
  Tally group_maxima;
  std::vector<SweepPoint> worst_groups;

  [[nodiscard]] Tally total() const;
  void add_fault(const SweepPoint& point);
  void merge(const SweepTally& other);
};

/// Rises with the value that these fp32 bits stand for, by one for each step.
constexpr int64_t value_order(uint32_t bits) {
  return (bits & sign_mask) != 0 ? -1 - int64_t{bits & ~sign_mask} : int64_t{bits};
}

/// The first operands of one sign and exponent.
struct Binade {
  bool negative = false;
  int exponent = 0;  ///< -127 holds zero and the subnormals, and 128 infinity and the NaNs.
  Tally tally;
};

/// In order of value.
std::vector<Binade> binades(const SweepTally& tally);

}  // namespace sfpusim
