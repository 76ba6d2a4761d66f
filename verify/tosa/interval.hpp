// The results that TOSA allows for one floating-point element.
#pragma once

#include <limits>
#include <string>

#include "arch/format.hpp"

namespace sfpusim::tosa {

struct FloatFormat {
  int fraction_bits = 23;
  double min_normal = 0x1p-126;
  double max_finite = std::numeric_limits<float>::max();
  bool may_flush = true;     ///< Zero may stand for a subnormal.
  bool has_infinity = true;  ///< If not, NaN stands for an overflow.
};

/// Every float dtype of the device has the exponent range of float32.
constexpr FloatFormat float_format(DType dtype) {
  const int bits = fraction_bits(dtype);
  return {.fraction_bits = bits, .max_finite = 0x1p128 - 0x1p127 / (1 << bits)};
}

/// The format's last place at `reference`, or 0 if that is zero or not finite.
double ulp(double reference, const FloatFormat& format);

/// How far a result may lie from its reference.
struct Tolerance {
  double toward_zero = 0;
  double away_from_zero = 0;
};

/// By default, nothing.
struct Allowed {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  bool zero = false;  ///< Also outside [low, high].
  bool nan = false;

  [[nodiscard]] bool contains(double value) const;
};

inline constexpr Allowed only_nan{.nan = true};
inline constexpr Allowed anything{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity(),
                                  true, true};

/// An end past the largest finite value moves to infinity. A negative or NaN tolerance allows nothing.
Allowed allowed(double reference, Tolerance tolerance, const FloatFormat& format);

/// "[4.0978, 4.195]", "[1e-40, 2e-40] or 0", "NaN"
std::string to_string(const Allowed& allowed);

/// The relative error allowed to a product of `factors` numbers: (1 + 2^-(fraction_bits + 1))^factors - 1.
double product_error(double factors, double fraction_bits);

}  // namespace sfpusim::tosa
