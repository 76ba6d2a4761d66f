#include "kernels/exact/special.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace sfpusim::special {
namespace {

namespace policies = boost::math::policies;

/// Infinities and NaNs are results here, as they are in PyTorch.
using Quiet =
    policies::policy<policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
                     policies::overflow_error<policies::ignore_error>,
                     policies::evaluation_error<policies::ignore_error>>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

double bessel_i(int order, double magnitude) {
  constexpr double overflows_from = 714;
  if (std::isnan(magnitude)) return magnitude;
  return magnitude >= overflows_from ? infinity : boost::math::cyl_bessel_i(order, magnitude, Quiet());
}

bool is_gamma_pole(double x) { return x <= 0 && x == std::floor(x); }

}  // namespace

double bessel_i0(double x) { return bessel_i(0, std::abs(x)); }

double bessel_i1(double x) { return std::copysign(bessel_i(1, std::abs(x)), x); }

double digamma(double x) {
  if (x == 0) return std::copysign(infinity, -x);
  if (is_gamma_pole(x)) return not_a_number;
  return std::isfinite(x) ? boost::math::digamma(x, Quiet()) : x;
}

double erfinv(double x) {
  if (std::abs(x) < 1) return std::copysign(boost::math::erf_inv(x, Quiet()), x);
  return std::abs(x) == 1 ? x * infinity : not_a_number;
}

double gelu(double x) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  constexpr double root_half_rest = -0x1.bdd3413b26456p-55;
  const double t = -x * root_half;
  double twice_cdf = std::erfc(t);
  if (t > 0.5 && twice_cdf > 0) {
    // In the tail erfc magnifies the rounding of t by 2 t^2, so its slope there takes that rounding back out.
    const double rounding = std::fma(-x, root_half, -t) - x * root_half_rest;
    twice_cdf -= rounding * 2 * std::numbers::inv_sqrtpi * std::exp(-t * t);
  }
  return 0.5 * x * twice_cdf;
}

double gelu_tanh(double x) {
  // 1 + tanh(u) cancels for negative u, and 2 / (1 + exp(-2 u)) does not. The exponential magnifies an error in u.
  constexpr long double scale = std::numbers::sqrt2_v<long double> * std::numbers::inv_sqrtpi_v<long double>;
  const long double wide = x;
  const long double u = scale * (wide + 0.044715L * wide * wide * wide);
  return static_cast<double>(wide / (1 + std::exp(-2 * u)));
}

// std::lgamma writes the sign to a global, so threads cannot share it.
double lgamma(double x) {
  if (std::isnan(x)) return x;
  return std::isinf(x) || is_gamma_pole(x) ? infinity : boost::math::lgamma(x, Quiet());
}

double tanhshrink(double x) {
  if (!(std::abs(x) < 2)) return x - std::tanh(x);
  // Lambert's continued fraction is tanh x = x / (1 + tail), which leaves nothing to cancel.
  double tail = 0;
  for (int odd = 31; odd >= 3; odd -= 2) tail = x * x / (odd + tail);
  return x * tail / (1 + tail);
}

}  // namespace sfpusim::special
