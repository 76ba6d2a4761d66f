#include "arch/literal.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "arch/format.hpp"
#include "arch/ordinal.hpp"
#include "base/error.hpp"
#include "base/names.hpp"

namespace sfpusim {
namespace {

using Values = std::vector<double>;

struct ScalarFunction {
  std::string_view name;
  size_t arity;
  bool whole;  ///< Its arguments are bit patterns.
  double (*apply)(const Values&);
};

int64_t whole(double value) { return static_cast<int64_t>(value); }
uint32_t word(double value) { return static_cast<uint32_t>(whole(value)); }
uint32_t f32(double value) { return bits_of(static_cast<float>(round_to(value, DType::float32))); }

/// SFPLOADI's fp16 has no zero, denormals or infinities: the exponent is only rebiased.
double fp16(const Values& v) {
  const uint32_t bits = f32(v[0]);
  const int exponent = exponent_field(bits) - 112;
  if (exponent < 0 || exponent > 31) fail(ErrorKind::input, "{} is outside the range of an fp16 immediate", v[0]);
  return (bits >> 31) << 15 | exponent << 10 | (bits & fraction_mask) >> 13;
}

DType dtype(double code) {
  if (code >= 0 && code <= static_cast<int>(DType::uint16)) return static_cast<DType>(code);
  fail(ErrorKind::input, "expected a dtype, such as bfloat16");
}

double ordinal(const Values& v) {
  return std::isnan(v[0]) ? v[0] : static_cast<double>(ordinal_from(v[0], dtype(v[1])));
}

#define SFPUSIM_OF(formula)       \
  [](const Values& v) -> double { \
    static_cast<void>(v);         \
    return formula;               \
  }
constexpr ScalarFunction builtins[] = {
    {"inf", 0, false, SFPUSIM_OF(std::numeric_limits<double>::infinity())},
    {"nan", 0, false, SFPUSIM_OF(std::numeric_limits<double>::quiet_NaN())},
    {"pi", 0, false, SFPUSIM_OF(std::numbers::pi)},
    {"true", 0, false, SFPUSIM_OF(1)},
    {"false", 0, false, SFPUSIM_OF(0)},
    {"f32", 1, false, SFPUSIM_OF(f32(v[0]))},
    {"bf16", 1, false, SFPUSIM_OF(f32(v[0]) >> 16)},
    {"fp16", 1, false, fp16},
    {"from_bits", 1, true, SFPUSIM_OF(float_of(word(v[0])))},
    {"hi16", 1, true, SFPUSIM_OF(word(v[0]) >> 16)},
    {"lo16", 1, true, SFPUSIM_OF(word(v[0]) & 0xffff)},
    {"mul32", 2, true, SFPUSIM_OF(word(v[0]) * word(v[1]))},
    {"to_float32", 1, false, SFPUSIM_OF(round_to(v[0], DType::float32))},
    {"to_bfloat16", 1, false, SFPUSIM_OF(round_to(v[0], DType::bfloat16))},
    {"ordinal", 2, false, ordinal},
    {"from_ordinal", 2, true, SFPUSIM_OF(value_at(whole(v[0]), dtype(v[1])))},
    {"abs", 1, false, SFPUSIM_OF(std::abs(v[0]))},
    {"floor", 1, false, SFPUSIM_OF(std::floor(v[0]))},
    {"ceil", 1, false, SFPUSIM_OF(std::ceil(v[0]))},
    {"trunc", 1, false, SFPUSIM_OF(std::trunc(v[0]))},
    {"min", 2, false, SFPUSIM_OF(std::min(v[0], v[1]))},
    {"max", 2, false, SFPUSIM_OF(std::max(v[0], v[1]))},
    {"-", 1, false, SFPUSIM_OF(-v[0])},
    {"!", 1, false, SFPUSIM_OF(v[0] == 0)},
    {"~", 1, true, SFPUSIM_OF(~whole(v[0]))},
    {"+", 2, false, SFPUSIM_OF(v[0] + v[1])},
    {"-", 2, false, SFPUSIM_OF(v[0] - v[1])},
    {"*", 2, false, SFPUSIM_OF(v[0] * v[1])},
    {"/", 2, false, SFPUSIM_OF(v[0] / v[1])},
    {"%", 2, false, SFPUSIM_OF(v[0] - v[1] * std::floor(v[0] / v[1]))},
    {"**", 2, false, SFPUSIM_OF(std::pow(v[0], v[1]))},
    {"==", 2, false, SFPUSIM_OF(v[0] == v[1])},
    {"!=", 2, false, SFPUSIM_OF(v[0] != v[1])},
    {"<", 2, false, SFPUSIM_OF(v[0] < v[1])},
    {"<=", 2, false, SFPUSIM_OF(v[0] <= v[1])},
    {">", 2, false, SFPUSIM_OF(v[0] > v[1])},
    {">=", 2, false, SFPUSIM_OF(v[0] >= v[1])},
    {"&", 2, true, SFPUSIM_OF(whole(v[0]) & whole(v[1]))},
    {"|", 2, true, SFPUSIM_OF(whole(v[0]) | whole(v[1]))},
    {"^", 2, true, SFPUSIM_OF(whole(v[0]) ^ whole(v[1]))},
    {"<<", 2, true, SFPUSIM_OF(std::floor(v[0] * std::exp2(v[1])))},
    {">>", 2, true, SFPUSIM_OF(std::floor(v[0] * std::exp2(-v[1])))},
};
#undef SFPUSIM_OF

double apply_builtin(const Expr& expr, const Values& values) {
  const auto* found = std::find_if(std::begin(builtins), std::end(builtins), [&](const ScalarFunction& b) {
    return b.name == expr.text && b.arity == values.size();
  });
  if (found == std::end(builtins)) {
    fail_at(expr.where, is_scalar_builtin(expr.text)
                            ? fmt::format("'{}' does not take {} arguments", expr.text, values.size())
                            : fmt::format("unknown name '{}'", expr.text));
  }
  for (const double value : values) {
    if (found->whole && !(std::abs(value) <= 0x1p53 && value == std::trunc(value))) {
      fail_at(expr.where, fmt::format("'{}' needs whole numbers, not {}", expr.text, value));
    }
  }
  try {
    return found->apply(values);
  } catch (const Error& error) {
    fail_at(expr.where, error.what());
  }
}

}  // namespace

bool is_scalar_builtin(std::string_view name) {
  return name == "where" ||
         std::any_of(std::begin(builtins), std::end(builtins), [&](const ScalarFunction& b) { return b.name == name; });
}

double evaluate_scalar(const Expr& expr, const Lookup& lookup) {
  if (expr.kind == Expr::Kind::number) return expr.number;
  if (expr.kind == Expr::Kind::string) fail_at(expr.where, "expected a number, not a string");
  if (expr.kind != Expr::Kind::operation && lookup) {
    if (const std::optional<double> value = lookup(expr)) return *value;
  }
  const auto argument = [&](size_t i) { return evaluate_scalar(expr.arguments[i], lookup); };
  // These three leave the other side alone, which may then name something that is not set.
  if (expr.text == "&&") return argument(0) != 0 && argument(1) != 0 ? 1 : 0;
  if (expr.text == "||") return argument(0) != 0 || argument(1) != 0 ? 1 : 0;
  if (expr.text == "where" && expr.arguments.size() == 3) return argument(argument(0) != 0 ? 1 : 2);
  Values values;
  for (size_t i = 0; i < expr.arguments.size(); ++i) values.push_back(argument(i));
  return apply_builtin(expr, values);
}

std::optional<double> typed_number(std::string_view text) {
  refuse_caret(text);
  try {
    return evaluate_scalar(parse_expression(lower_case(text), {}), {});
  } catch (const Error&) {
    return std::nullopt;
  }
}

void refuse_caret(std::string_view text) {
  if (text.find('^') == std::string_view::npos) return;
  fail(ErrorKind::usage, "in '{}', ^ is the XOR of integers; write ** for a power", text);
}

}  // namespace sfpusim
