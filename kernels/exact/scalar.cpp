#include "kernels/exact/scalar.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <type_traits>

#include "kernels/exact/special.hpp"

namespace sfpusim {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class F>
void apply_each(const double* const* in, double* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if constexpr (std::is_invocable_v<F, double>) {
      out[i] = F{}(in[0][i]);
    } else if constexpr (std::is_invocable_v<F, double, double>) {
      out[i] = F{}(in[0][i], in[1][i]);
    } else {
      out[i] = F{}(in[0][i], in[1][i], in[2][i]);
    }
  }
}

template <class F>
Function unary(std::string_view name, F /*function*/, std::vector<FunctionArgument> parameters = {}) {
  parameters.insert(parameters.begin(), FunctionArgument{"x"});
  return {name, std::move(parameters), apply_each<F>, 1};
}

template <class F>
Function binary(std::string_view name, F /*function*/, std::string_view second = "y") {
  return {name, {{"x"}, {second}}, apply_each<F>, 2};
}

/// Whether an int32 or a uint32 can hold the value. Bit operations on any other give NaN.
bool is_word(double x) { return x >= -0x1p31 && x < 0x1p32 && x == std::floor(x); }

uint32_t word_of(double x) { return static_cast<uint32_t>(static_cast<int64_t>(x)); }

template <class Operation>
double bitwise(double x, double y) {
  if (!is_word(x) || !is_word(y)) return not_a_number;
  const uint32_t word = Operation{}(word_of(x), word_of(y));
  if (x < 0 || y < 0) return static_cast<int32_t>(word);
  return word;
}

double left_shift(double x, double places) {
  if (!is_word(x) || !is_word(places)) return not_a_number;
  if (places < 0 || places > 31) return 0;
  return static_cast<int32_t>(word_of(x) << word_of(places));
}

double right_shift(double x, double places) {
  if (!is_word(x) || !is_word(places)) return not_a_number;
  return static_cast<double>(static_cast<int64_t>(x) >> std::min(word_of(places), 32U));
}

/// The remainder with the divisor's sign.
double floored_remainder(double x, double y) {
  const double rest = std::fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

double round_to_decimals(double x, double decimals) {
  if (decimals == 0) return std::nearbyint(x);
  const double scale = std::pow(10.0, std::abs(decimals));
  return decimals > 0 ? std::nearbyint(x * scale) / scale : std::nearbyint(x / scale) * scale;
}

/// log(1 + exp(x)), without overflow.
double log1p_exp(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double log_add_exp(double x, double y) {
  if (std::isinf(x) && x == y) return x;
  return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

double elu(double x, double alpha) { return x > 0 ? x : alpha * std::expm1(x); }

double hardsigmoid(double x) { return std::clamp(x + 3, 0.0, 6.0) / 6; }

double softshrink(double x, double lambd) { return std::abs(x) <= lambd ? 0 : x - std::copysign(lambd, x); }

double heaviside(double x, double at_zero) { return x == 0 ? at_zero : static_cast<double>(x > 0); }

double xlogy(double x, double y) { return x == 0 && !std::isnan(y) ? 0 : x * std::log(y); }

std::vector<Function> integer_functions() {
  return {
      binary("bitwise_and", [](double x, double y) { return bitwise<std::bit_and<>>(x, y); }),
      binary("bitwise_or", [](double x, double y) { return bitwise<std::bit_or<>>(x, y); }),
      binary("bitwise_xor", [](double x, double y) { return bitwise<std::bit_xor<>>(x, y); }),
      unary("bitwise_not", [](double x) { return bitwise<std::bit_xor<>>(x, -1); }),
      binary("left_shift", [](double x, double y) { return left_shift(x, y); }),
      binary("right_shift", [](double x, double y) { return right_shift(x, y); }),
      binary("fmod", [](double x, double y) { return std::fmod(x, y); }),
      binary("remainder", [](double x, double y) { return floored_remainder(x, y); }),
      unary("floor", [](double x) { return std::floor(x); }),
      unary("ceil", [](double x) { return std::ceil(x); }),
      unary("trunc", [](double x) { return std::trunc(x); }),
      unary("frac", [](double x) { return x - std::trunc(x); }),
      unary("round", [](double x, double decimals) { return round_to_decimals(x, decimals); }, {{"decimals", 0}}),
      unary("signbit", [](double x) { return static_cast<double>(std::signbit(x)); }),
  };
}

std::vector<Function> transcendental_functions() {
  return {
      binary(
          "pow", [](double x, double y) { return std::pow(x, y); }, "exponent"),
      binary("atan2", [](double x, double y) { return std::atan2(x, y); }),
      binary("hypot", [](double x, double y) { return std::hypot(x, y); }),
      binary("logaddexp", [](double x, double y) { return log_add_exp(x, y); }),
      binary("xlogy", [](double x, double y) { return xlogy(x, y); }),
      unary("cbrt", [](double x) { return std::cbrt(x); }),
      unary("exp2", [](double x) { return std::exp2(x); }),
      unary("expm1", [](double x) { return std::expm1(x); }),
      unary("log2", [](double x) { return std::log2(x); }),
      unary("log10", [](double x) { return std::log10(x); }),
      unary("sin", [](double x) { return std::sin(x); }),
      unary("cos", [](double x) { return std::cos(x); }),
      unary("tan", [](double x) { return std::tan(x); }),
      unary("asin", [](double x) { return std::asin(x); }),
      unary("acos", [](double x) { return std::acos(x); }),
      unary("atan", [](double x) { return std::atan(x); }),
      unary("sinh", [](double x) { return std::sinh(x); }),
      unary("cosh", [](double x) { return std::cosh(x); }),
      unary("asinh", [](double x) { return std::asinh(x); }),
      unary("acosh", [](double x) { return std::acosh(x); }),
      unary("atanh", [](double x) { return std::atanh(x); }),
      unary("deg2rad", [](double x) { return x * (std::numbers::pi / 180); }),
      unary("rad2deg", [](double x) { return x * (180 / std::numbers::pi); }),
      unary("erf", [](double x) { return std::erf(x); }),
      unary("erfc", [](double x) { return std::erfc(x); }),
      unary("erfinv", [](double x) { return special::erfinv(x); }),
      unary("i0", [](double x) { return special::bessel_i0(x); }),
      unary("i1", [](double x) { return special::bessel_i1(x); }),
      unary("lgamma", [](double x) { return special::lgamma(x); }),
      unary("digamma", [](double x) { return special::digamma(x); }),
  };
}

std::vector<Function> activation_functions() {
  constexpr double selu_alpha = 1.6732632423543772;
  constexpr double selu_scale = 1.0507009873554805;
  return {
      unary("gelu", [](double x) { return special::gelu(x); }),
      unary("gelu_tanh", [](double x) { return special::gelu_tanh(x); }),
      unary("elu", [](double x, double alpha) { return elu(x, alpha); }, {{"alpha", 1}}),
      unary("celu", [](double x, double alpha) { return x > 0 ? x : alpha * std::expm1(x / alpha); }, {{"alpha", 1}}),
      unary("selu", [](double x) { return selu_scale * elu(x, selu_alpha); }),
      unary(
          "softplus",
          [](double x, double beta, double threshold) { return x * beta > threshold ? x : log1p_exp(x * beta) / beta; },
          {{"beta", 1}, {"threshold", 20}}),
      unary("log_sigmoid", [](double x) { return -log1p_exp(-x); }),
      unary("mish", [](double x) { return x * std::tanh(log1p_exp(x)); }),
      unary("softsign", [](double x) { return x / (1 + std::abs(x)); }),
      unary("tanhshrink", [](double x) { return special::tanhshrink(x); }),
      unary("softshrink", [](double x, double lambd) { return softshrink(x, lambd); }, {{"lambd", 0.5}}),
      unary("hardshrink", [](double x, double lambd) { return std::abs(x) <= lambd ? 0 : x; }, {{"lambd", 0.5}}),
      unary("hardsigmoid", [](double x) { return hardsigmoid(x); }),
      unary("hardswish", [](double x) { return x * hardsigmoid(x); }),
      unary("heaviside", [](double x, double value) { return heaviside(x, value); }, {{"value"}}),
      unary("threshold", [](double x, double threshold, double value) { return x <= threshold ? value : x; },
            {{"threshold"}, {"value"}}),
  };
}

}  // namespace

std::vector<Function> scalar_functions() {
  std::vector<Function> all;
  for (const auto& group : {integer_functions(), transcendental_functions(), activation_functions()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace sfpusim
