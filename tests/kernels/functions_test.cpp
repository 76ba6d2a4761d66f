#include "kernels/exact/functions.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "tests/support/catch.hpp"

namespace sfpusim {
namespace {

using Exact = boost::multiprecision::cpp_bin_float_50;
using Column = std::vector<double>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// Arguments that are left out take their fallbacks.
Column evaluate(std::string_view name, std::vector<Column> columns) {
  const Function* function = find_function(name);
  REQUIRE(function != nullptr);
  const size_t count = columns[0].size();
  while (columns.size() < function->arguments.size()) {
    columns.emplace_back(count, function->arguments[columns.size()].fallback.value_or(0.25));
  }
  std::vector<const double*> in;
  in.reserve(columns.size());
  for (const Column& column : columns) in.push_back(column.data());
  Column out(count);
  function->apply(in.data(), out.data(), count);
  return out;
}

bool same(double a, double b) { return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b); }

/// Half of the points are spread evenly over the range, and half crowd towards `focus`.
Column points(double low, double high, double focus, size_t count = 200) {
  std::mt19937_64 random(count);
  const auto unit = [&] { return std::ldexp(static_cast<double>(random() >> 11), -53); };
  Column column(count);
  for (size_t i = 0; i < count; ++i) {
    const double even = low + (high - low) * unit();
    column[i] = i % 2 == 0 ? even : focus + (even - focus) * std::exp2(-30 * unit());
  }
  return column;
}

struct Reference {
  std::string_view name;
  Exact (*value)(const Exact&);
  double low;
  double high;
  double focus = 0;
};

Exact exact_sigmoid(const Exact& x) { return 1 / (1 + exp(-x)); }
Exact exact_softplus(const Exact& x) { return log(1 + exp(x)); }
Exact exact_logit(const Exact& x) { return log(x / (1 - x)); }

Exact exact_gelu_tanh(const Exact& x) {
  return x / 2 * (1 + tanh(sqrt(2 / boost::math::constants::pi<Exact>()) * (x + Exact(44715) / 1000000 * x * x * x)));
}

TEST_CASE("functions are within a few units of a double's last place") {
  const std::vector<Reference> references{
      {"log", [](const Exact& x) { return log(x); }, 0, 3, 1},
      {"log", [](const Exact& x) { return log(x); }, 0, 1e300},
      {"log", [](const Exact& x) { return log(x); }, 0, 1e-305},
      {"log1p", [](const Exact& x) { return log(1 + x); }, -1, 3},
      {"log1p", [](const Exact& x) { return log(1 + x); }, -1, 1e20, -1},
      {"logit", exact_logit, 0, 1, 0.5},
      {"logit", exact_logit, 0, 1, 0},
      {"logit", exact_logit, 0, 1, 1},
      {"exp", [](const Exact& x) { return exp(x); }, -745, 709},
      {"tanh", [](const Exact& x) { return tanh(x); }, -25, 25},
      {"sigmoid", exact_sigmoid, -700, 700},
      {"silu", [](const Exact& x) { return x * exact_sigmoid(x); }, -100, 100},
      {"rsqrt", [](const Exact& x) { return 1 / sqrt(x); }, 0, 1e10},
      {"gelu", [](const Exact& x) { return x / 2 * boost::math::erfc(-x / sqrt(Exact(2))); }, -20, 10},
      {"gelu_tanh", exact_gelu_tanh, -8, 8},
      {"softplus", exact_softplus, -50, 20},
      {"log_sigmoid", [](const Exact& x) { return -exact_softplus(-x); }, -50, 50},
      {"mish", [](const Exact& x) { return x * tanh(exact_softplus(x)); }, -50, 50},
      {"elu", [](const Exact& x) { return exp(x) - 1; }, -20, 0},
      {"tanhshrink", [](const Exact& x) { return x - tanh(x); }, -5, 5},
      {"erfinv", [](const Exact& x) { return boost::math::erf_inv(x); }, -1, 1, 1},
      {"i0", [](const Exact& x) { return boost::math::cyl_bessel_i(0, abs(x)); }, -90, 90},
      {"i1", [](const Exact& x) { return boost::math::cyl_bessel_i(1, x); }, 0, 90},
      {"lgamma", [](const Exact& x) { return boost::math::lgamma(x); }, 0, 30, 1},
      {"digamma", [](const Exact& x) { return boost::math::digamma(x); }, 0, 30},
  };
  for (const Reference& reference : references) {
    const Column inputs = points(reference.low, reference.high, reference.focus);
    const Column outputs = evaluate(reference.name, {inputs});
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto expected = static_cast<double>(reference.value(inputs[i]));
      const double last_place = std::nextafter(std::abs(expected), inf) - std::abs(expected);
      CAPTURE(reference.name, inputs[i], outputs[i], expected);
      REQUIRE(std::abs(outputs[i] - expected) <= 4 * last_place);
    }
  }
}

TEST_CASE("functions agree with the C library where it has the same one") {
  const Column edges{0, -0.0, 1, -1, -2, inf, -inf, nan, 5e-324, -5e-324, 1.7e308, -1.7e308, 710, -750};
  const std::vector<std::pair<std::string_view, double (*)(double)>> pairs{
      {"log", [](double x) { return std::log(x); }},   {"log1p", [](double x) { return std::log1p(x); }},
      {"exp", [](double x) { return std::exp(x); }},   {"tanh", [](double x) { return std::tanh(x); }},
      {"sqrt", [](double x) { return std::sqrt(x); }},
  };
  for (const auto& [name, libm] : pairs) {
    const Column outputs = evaluate(name, {edges});
    for (size_t i = 0; i < edges.size(); ++i) {
      const double expected = libm(edges[i]);
      CAPTURE(name, edges[i], outputs[i], expected);
      CHECK((std::isnormal(expected) ? std::abs(outputs[i] / expected - 1) < 1e-15 : same(outputs[i], expected)));
    }
  }
}

TEST_CASE("edge cases follow PyTorch") {
  struct Call {
    std::string_view name;
    Column arguments;
    double result;
  };
  const std::vector<Call> calls{
      {"logit", {0}, -inf},
      {"logit", {1}, inf},
      {"logit", {0.5}, 0},
      {"logit", {-0.1}, nan},
      {"logit", {nan, 0.25}, nan},
      {"logit", {7, 0.5}, 0},
      {"logit", {0.3, 1000}, nan},
      {"logit", {0.3, 1}, inf},
      {"sigmoid", {-inf}, 0},
      {"sigmoid", {inf}, 1},
      {"sigmoid", {nan}, nan},
      {"where", {0, nan, 2}, 2},
      {"where", {-1, 3, inf}, 3},
      {"where", {nan, 3, 4}, 3},
      {"maximum", {1, nan}, nan},
      {"minimum", {nan, 1}, nan},
      {"clamp", {5, 3, 2}, 2},
      {"clamp", {nan, 0, 1}, nan},
      {"clamp", {-7}, -7},
      {"relu", {nan}, nan},
      {"sign", {nan}, 0},
      {"ne", {nan, nan}, 1},
      {"le", {nan, 1}, 0},
      {"gte", {1, 1}, 1},
      {"eqz", {-0.0}, 1},
      {"ltz", {-0.0}, 0},
      {"signbit", {-0.0}, 1},
      {"logical_and", {nan, 2}, 1},
      {"logical_xor", {3, 2}, 0},
      {"rsub", {1, 5}, 4},
      {"remainder", {-7, 3}, 2},
      {"fmod", {-7, 3}, -1},
      {"round", {2.5}, 2},
      {"round", {1250, -2}, 1200},
      {"bitwise_and", {-1, 0xf0f0f0f0}, -0x0f0f0f10},
      {"bitwise_or", {0x80000000, 1}, 0x80000001},
      {"bitwise_not", {5}, -6},
      {"bitwise_xor", {1.5, 1}, nan},
      {"left_shift", {3, 31}, -0x1p31},
      {"right_shift", {-5, 1}, -3},
      {"erfinv", {-1}, -inf},
      {"erfinv", {1.5}, nan},
      {"i0", {-inf}, inf},
      {"i1", {-1e3}, -inf},
      {"lgamma", {-3}, inf},
      {"digamma", {0}, -inf},
      {"softplus", {11, 2}, 11},
      {"xlogy", {0, 0}, 0},
  };
  for (const auto& [name, arguments, result] : calls) {
    std::vector<Column> columns;
    for (const double argument : arguments) columns.push_back({argument});
    const double got = evaluate(name, columns)[0];
    CAPTURE(name, arguments, got, result);
    CHECK(same(got, result));
  }
}

TEST_CASE("with eps above a half, logit tests the lower bound first") {
  const Column out = evaluate("logit", {{0.1, 0.7, 0.8}, Column(3, 0.75)});
  CHECK(std::abs(out[0] - std::log(3)) < 1e-15);
  CHECK(out[1] == out[0]);
  CHECK(std::abs(out[2] + std::log(3)) < 1e-15);
}

TEST_CASE("every function works in place, on any count, and writes no further") {
  for (const Function& function : all_functions()) {
    CHECK(find_function(function.name) == &function);
    const Column inputs = points(-2, 2, 0, 19);
    const Column expected = evaluate(function.name, std::vector<Column>(function.arguments.size(), inputs));
    for (size_t count = 0; count < inputs.size(); ++count) {
      Column values = inputs;
      const std::vector<const double*> in(function.arguments.size(), values.data());
      function.apply(in.data(), values.data(), count);
      CAPTURE(function.name, count);
      REQUIRE(std::equal(values.begin(), values.begin() + static_cast<ptrdiff_t>(count), expected.begin(), same));
      REQUIRE(values[count] == inputs[count]);
    }
  }
}

TEST_CASE("other names find the same function") {
  CHECK(find_function("multiply") == find_function("mul"));
  CHECK(find_function("reciprocal")->name == "recip");
  CHECK(find_function("logarithm") == nullptr);
}

}  // namespace
}  // namespace sfpusim
