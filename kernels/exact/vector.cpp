#include "kernels/exact/vector.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>

#include "base/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/exact/vector.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "base/doubles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::HWY_NAMESPACE {
namespace {

using namespace double_lanes::HWY_NAMESPACE;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// ln 2 in two parts. The first has 32 bits, so that its product with any exponent is exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;

/// Adding this to a small number rounds it to an integer, which then lies in the low bits of the sum.
constexpr double integer_shift = 0x1.8p52;

// Arithmetic and selection.

HWY_INLINE V identity(V x) { return x; }
HWY_INLINE V fill(V /*x*/, V value) { return value; }
HWY_INLINE V neg(V x) { return hn::Neg(x); }
HWY_INLINE V abs(V x) { return hn::Abs(x); }
/// What is left when terms cancel to a double's last bits, as in x * (1 / x) - 1, is only the double's own rounding.
HWY_INLINE V without_noise(V sum, V term) {
  return hn::IfThenZeroElse(hn::Abs(sum) < hn::Abs(term) * all(0x1p-50), sum);
}
HWY_INLINE V add(V x, V y) { return without_noise(x + y, x); }
HWY_INLINE V add1(V x) { return x + all(1); }
HWY_INLINE V sub(V x, V y) { return without_noise(x - y, x); }
HWY_INLINE V rsub(V x, V y) { return sub(y, x); }
HWY_INLINE V mul(V x, V y) { return x * y; }
HWY_INLINE V div(V x, V y) { return x / y; }
HWY_INLINE V rdiv(V x, V y) { return y / x; }
HWY_INLINE V recip(V x) { return all(1) / x; }
HWY_INLINE V square(V x) { return x * x; }
HWY_INLINE V squared_difference(V x, V y) { return square(x - y); }
HWY_INLINE V sqrt(V x) { return hn::Sqrt(x); }
HWY_INLINE V rsqrt(V x) { return recip(sqrt(x)); }
HWY_INLINE V where(V condition, V x, V y) { return hn::IfThenElse(is_zero(condition), y, x); }

// Highway's own Min and Max treat NaN differently from target to target. These pass it on.
HWY_INLINE V minimum(V x, V y) { return hn::IfThenElse(hn::Or(hn::Lt(y, x), is_nan(y)), y, x); }
HWY_INLINE V maximum(V x, V y) { return hn::IfThenElse(hn::Or(hn::Gt(y, x), is_nan(y)), y, x); }
HWY_INLINE V clamp(V x, V low, V high) { return minimum(maximum(x, low), high); }
HWY_INLINE V relu(V x) { return maximum(x, all(0)); }
HWY_INLINE V relu6(V x) { return clamp(x, all(0), all(6)); }
HWY_INLINE V relu_max(V x, V limit) { return relu(minimum(x, limit)); }
HWY_INLINE V leaky_relu(V x, V slope) { return hn::IfThenElse(hn::Gt(x, all(0)), x, x * slope); }

// Tests, which give 1 or 0.

HWY_INLINE V eq(V x, V y) { return indicator(hn::Eq(x, y)); }
HWY_INLINE V ne(V x, V y) { return indicator(hn::Not(hn::Eq(x, y))); }
HWY_INLINE V lt(V x, V y) { return indicator(hn::Lt(x, y)); }
HWY_INLINE V le(V x, V y) { return indicator(hn::Le(x, y)); }
HWY_INLINE V gt(V x, V y) { return lt(y, x); }
HWY_INLINE V ge(V x, V y) { return le(y, x); }

template <V (*Compare)(V, V)>
HWY_INLINE V against_zero(V x) {
  return Compare(x, all(0));
}

HWY_INLINE V sign(V x) { return gt(x, all(0)) - lt(x, all(0)); }
HWY_INLINE V logical_and(V x, V y) { return indicator(hn::Not(hn::Or(is_zero(x), is_zero(y)))); }
HWY_INLINE V logical_or(V x, V y) { return indicator(hn::Not(hn::And(is_zero(x), is_zero(y)))); }
HWY_INLINE V logical_xor(V x, V y) { return indicator(hn::Xor(is_zero(x), is_zero(y))); }
HWY_INLINE V isnan(V x) { return indicator(is_nan(x)); }
HWY_INLINE V isinf(V x) { return eq(abs(x), all(infinity)); }
HWY_INLINE V isposinf(V x) { return eq(x, all(infinity)); }
HWY_INLINE V isneginf(V x) { return eq(x, all(-infinity)); }
HWY_INLINE V isfinite(V x) { return lt(abs(x), all(infinity)); }

// Logarithms and exponentials.

/// Coefficients start with the constant. Taking them in pairs halves the chain of dependent operations.
template <class... Coefficients>
HWY_INLINE V polynomial(V x, double even, double odd, Coefficients... higher) {
  const V pair = all(even) + x * all(odd);
  if constexpr (sizeof...(higher) == 0) {
    return pair;
  } else {
    return pair + square(x) * polynomial(x, higher...);
  }
}

/// log(x) + small, where `small` is below x's last place and need only be finite where log(x) is.
HWY_INLINE V log_plus(V x, V small) {
  const V not_positive = hn::IfThenElse(is_zero(x), all(-infinity), all(not_a_number));
  if (hn::AllFalse(doubles, hn::Gt(x, all(0)))) return not_positive;

  // x = 2^k (1 + f), with 1 + f between the roots of a half and of two.
  constexpr auto root_half = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  const Mask subnormal = hn::Lt(x, all(std::numeric_limits<double>::min()));
  const Words offset = bits(hn::IfThenElse(subnormal, x * all(0x1p54), x)) + (bits(all(1)) - hn::Set(words, root_half));
  const V exponent_field = from_bits(hn::ShiftRight<52>(offset) + bits(all(integer_shift))) - all(integer_shift);
  const V k = exponent_field - hn::IfThenElse(subnormal, all(1023 + 54), all(1023));
  const V f = from_bits(hn::And(offset, hn::Set(words, (1ULL << 52) - 1)) + hn::Set(words, root_half)) - all(1);

  // log(1 + f) = 2 atanh(s) = 2 s + s tail, and 2 s = f - s f.
  const V s = f / (all(2) + f);
  const V z = square(s);
  const V tail =
      z * polynomial(z, 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21);
  const V finite = k * all(ln2_high) + (f - (s * (f - tail) - (k * all(ln2_low) + small)));

  return hn::IfThenElse(hn::Gt(x, all(0)), hn::IfThenElse(hn::Lt(x, all(infinity)), finite, x), not_positive);
}

HWY_INLINE V log(V x) { return log_plus(x, all(0)); }

HWY_INLINE V log1p(V x) {
  const V sum = all(1) + x;
  return hn::IfThenElse(is_zero(x), x, log_plus(sum, (x - (sum - all(1))) / sum));
}

/// The lower bound is tested first, which matters once eps passes a half. A NaN eps passes neither test.
HWY_INLINE V logit(V x, V eps) {
  const V upper = all(1) - eps;
  const V p = hn::IfThenElse(hn::Lt(x, eps), eps, hn::IfThenElse(hn::Gt(x, upper), upper, x));
  // Around a half the odds are near 1 and their logarithm near 0, so they are carried as 1 + excess.
  const Mask central = hn::Lt(abs(p - all(0.5)), all(0.25));
  const V ratio = hn::IfThenElse(central, p + p - all(1), p) / (all(1) - p);
  const V odds = hn::IfThenElse(central, all(1) + ratio, ratio);
  return log_plus(odds, hn::IfThenElseZero(central, (ratio - (odds - all(1))) / odds));
}

HWY_INLINE V nearest_integer(V x) { return (x + all(integer_shift)) - all(integer_shift); }

HWY_INLINE V power_of_two(V k) { return from_bits(hn::ShiftLeft<52>(bits(k + all(integer_shift + 1023)))); }

/// exp(x) = 2^k (1 + excess).
struct Exponential {
  V k;
  V excess;
};

HWY_INLINE Exponential split_exponential(V x) {
  const V k = nearest_integer(x * all(std::numbers::log2e));
  const V r = (x - k * all(ln2_high)) - k * all(ln2_low);
  const V series = polynomial(r, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880,
                              1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800);
  return {k, r + square(r) * series};
}

HWY_INLINE V exp(V x) {
  const Mask in_range = hn::Lt(abs(x), all(750));
  const Exponential parts = split_exponential(hn::IfThenElseZero(in_range, x));
  // Two factors reach the subnormals and the overflow that one cannot.
  const V half = nearest_integer(parts.k * all(0.5));
  const V value = (all(1) + parts.excess) * power_of_two(half) * power_of_two(parts.k - half);
  return hn::IfThenElse(in_range, value, hn::IfThenZeroElse(hn::Lt(x, all(0)), x * all(infinity)));
}

HWY_INLINE V tanh(V x) {
  constexpr double saturated = 20;
  const Exponential parts = split_exponential(all(2) * minimum(abs(x), all(saturated)));
  const V scale = power_of_two(parts.k);
  const V expm1 = scale * parts.excess + (scale - all(1));
  return hn::CopySign(expm1 / (expm1 + all(2)), x);
}

HWY_INLINE V sigmoid(V x) {
  const V small = exp(neg(abs(x)));
  return hn::IfThenElse(hn::Lt(x, all(0)), small, all(1)) / (all(1) + small);
}

HWY_INLINE V silu(V x) { return x * sigmoid(x); }

// From a function of vectors to a Function.

template <auto F, size_t... Argument>
void apply(const double* const* in, double* out, size_t count) {
  constexpr size_t lanes = hn::MaxLanes(doubles);
  const std::array<const double*, sizeof...(Argument)> sources{in[Argument]...};
  size_t done = 0;
  for (; done + lanes <= count; done += lanes) {
    hn::StoreU(F(hn::LoadU(doubles, sources[Argument] + done)...), doubles, out + done);
  }
  if (done == count) return;

  std::array<std::array<double, lanes>, sizeof...(Argument)> last{};
  (std::copy_n(sources[Argument] + done, count - done, last[Argument].data()), ...);
  const std::array<const double*, sizeof...(Argument)> padded{last[Argument].data()...};
  apply<F, Argument...>(padded.data(), last[0].data(), lanes);
  std::copy_n(last[0].data(), count - done, out + done);
}

template <V (*F)(V)>
Function unary(std::string_view name) {
  return {name, {{"x"}}, apply<F, 0>, 1};
}

template <V (*F)(V, V)>
Function unary(std::string_view name, FunctionArgument parameter) {
  return {name, {{"x"}, parameter}, apply<F, 0, 1>, 1};
}

template <V (*F)(V, V)>
Function binary(std::string_view name) {
  return {name, {{"x"}, {"y"}}, apply<F, 0, 1>, 2};
}

std::vector<Function> functions() {
  return {
      unary<identity>("identity"),
      unary<identity>("typecast"),
      unary<fill>("fill", {"fill_value"}),
      unary<neg>("neg"),
      unary<abs>("abs"),
      unary<sign>("sign"),
      binary<add>("add"),
      unary<add1>("add1"),
      binary<sub>("sub"),
      binary<rsub>("rsub"),
      binary<mul>("mul"),
      binary<div>("div"),
      binary<rdiv>("rdiv"),
      unary<recip>("recip"),
      unary<square>("square"),
      binary<squared_difference>("squared_difference"),
      unary<sqrt>("sqrt"),
      unary<rsqrt>("rsqrt"),
      {"where", {{"condition"}, {"true_value"}, {"false_value"}}, apply<where, 0, 1, 2>, 3},
      binary<minimum>("minimum"),
      binary<maximum>("maximum"),
      {"clamp", {{"x"}, {"min", -infinity}, {"max", infinity}}, apply<clamp, 0, 1, 2>, 1},
      {"hardtanh", {{"x"}, {"min_val", -1}, {"max_val", 1}}, apply<clamp, 0, 1, 2>, 1},
      unary<relu>("relu"),
      unary<relu6>("relu6"),
      unary<maximum>("relu_min", {"lower_limit"}),
      unary<relu_max>("relu_max", {"upper_limit"}),
      unary<leaky_relu>("leaky_relu", {"negative_slope", 0.01}),
      binary<eq>("eq"),
      binary<ne>("ne"),
      binary<lt>("lt"),
      binary<le>("le"),
      binary<gt>("gt"),
      binary<ge>("ge"),
      unary<against_zero<eq>>("eqz"),
      unary<against_zero<ne>>("nez"),
      unary<against_zero<lt>>("ltz"),
      unary<against_zero<le>>("lez"),
      unary<against_zero<gt>>("gtz"),
      unary<against_zero<ge>>("gez"),
      unary<against_zero<eq>>("logical_not"),
      binary<logical_and>("logical_and"),
      binary<logical_or>("logical_or"),
      binary<logical_xor>("logical_xor"),
      unary<isnan>("isnan"),
      unary<isinf>("isinf"),
      unary<isposinf>("isposinf"),
      unary<isneginf>("isneginf"),
      unary<isfinite>("isfinite"),
      unary<log>("log"),
      unary<log1p>("log1p"),
      unary<logit>("logit", {"eps", not_a_number}),
      unary<exp>("exp"),
      unary<tanh>("tanh"),
      unary<sigmoid>("sigmoid"),
      unary<silu>("silu"),
  };
}

}  // namespace
}  // namespace sfpusim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim {

HWY_EXPORT(functions);

std::vector<Function> vector_functions() {
  simd_target();
  return HWY_DYNAMIC_DISPATCH(functions)();
}

}  // namespace sfpusim
#endif
