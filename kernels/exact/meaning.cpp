// From an expression to a Meaning, and back to text. kernels/exact/evaluate.cpp computes with it.
#include "kernels/exact/meaning.hpp"

#include <algorithm>
#include <map>

#include "arch/literal.hpp"
#include "base/names.hpp"
#include "kernels/exact/array_functions.hpp"

namespace sfpusim {
namespace {

bool is_constant(const Meaning& meaning) { return meaning.kind == Meaning::Kind::constant; }
bool is_none(const Expr& expr) { return expr.kind == Expr::Kind::name && expr.text == "none"; }

/// The function's arguments in its own order, defaults included.
std::vector<Meaning> bind(const Function& function, const Expr& call, const MeaningScope& scope) {
  std::vector<std::optional<Meaning>> given(function.arguments.size());
  size_t position = 0;
  for (const Expr& argument : call.arguments) {
    size_t slot = argument.keyword.empty() ? position++ : 0;
    while (!argument.keyword.empty() && slot < given.size() && function.arguments[slot].name != argument.keyword)
      ++slot;
    if (slot >= given.size()) {
      fail_at(argument.where, argument.keyword.empty()
                                  ? fmt::format("'{}' takes no more than {} arguments", function.name, given.size())
                                  : fmt::format("'{}' has no parameter '{}'", function.name, argument.keyword));
    }
    if (given[slot]) fail_at(argument.where, fmt::format("'{}' is given twice", function.arguments[slot].name));
    if (!is_none(argument)) given[slot] = compile_meaning(argument, scope);
  }
  std::vector<Meaning> operands;
  for (size_t i = 0; i < given.size(); ++i) {
    const auto& [name, fallback] = function.arguments[i];
    if (!given[i] && !fallback) fail_at(call.where, fmt::format("'{}' needs a value for '{}'", function.name, name));
    operands.push_back(std::move(given[i]).value_or(Meaning{.constant = fallback.value_or(0)}));
  }
  return operands;
}

Meaning apply_function(const Function& function, const Expr& call, const MeaningScope& scope) {
  Meaning result{.kind = Meaning::Kind::function, .function = &function, .operands = bind(function, call, scope)};
  if (!std::all_of(result.operands.begin(), result.operands.end(), is_constant)) return result;
  double value = 0;
  evaluate_block(result, nullptr, &value, 1);
  return {.constant = value};
}

/// Operands come by position and parameters by keyword; a number after the operands is the dimension.
std::optional<Meaning> apply_array_function(std::string_view name, const Expr& call, const MeaningScope& scope) {
  Meaning result{.kind = Meaning::Kind::array_function};
  std::map<std::string, double> params;
  for (const Expr& argument : call.arguments) {
    if (is_none(argument)) continue;
    Meaning value = compile_meaning(argument, scope);
    if (is_constant(value) && !result.operands.empty()) {
      params[argument.keyword.empty() ? "dim" : argument.keyword] = value.constant;
    } else {
      result.operands.push_back(std::move(value));
    }
  }
  std::optional<ArrayFunction> function = find_array_function(name, params);
  if (!function || result.operands.empty()) return std::nullopt;
  result.array_function = *std::move(function);
  return result;
}

Meaning scalar_builtin(const Expr& expr, const MeaningScope& scope) {
  Expr folded = expr;
  for (Expr& argument : folded.arguments) {
    const Meaning value = compile_meaning(argument, scope);
    if (!is_constant(value)) fail_at(argument.where, fmt::format("'{}' takes numbers, not tensors", expr.text));
    argument = {.number = value.constant};
  }
  return {.constant = evaluate_scalar(folded, {})};
}

[[noreturn]] void unknown_function(const Expr& call, std::string_view name) {
  std::vector<std::string> known;
  for (const Function& function : all_functions()) known.emplace_back(function.name);
  fail_at(call.where, fmt::format("unknown function '{}'{}", name, suggestion(name, known)));
}

}  // namespace

std::string_view operator_function(const Expr& operation) {
  static const std::map<std::string_view, std::string_view> names{
      {"+", "add"},         {"-", "sub"},        {"*", "mul"},          {"/", "div"},         {"%", "remainder"},
      {"**", "pow"},        {"==", "eq"},        {"!=", "ne"},          {"<", "lt"},          {"<=", "le"},
      {">", "gt"},          {">=", "ge"},        {"&&", "logical_and"}, {"||", "logical_or"}, {"!", "logical_not"},
      {"&", "bitwise_and"}, {"|", "bitwise_or"}, {"^", "bitwise_xor"},  {"~", "bitwise_not"}, {"<<", "left_shift"},
      {">>", "right_shift"}};
  return operation.text == "-" && operation.arguments.size() == 1 ? "neg" : names.at(operation.text);
}

std::string_view plain_name(std::string_view name) {
  for (const std::string_view prefix : {"ttnn.", "torch."}) {
    if (name.starts_with(prefix)) return name.substr(name.rfind('.') + 1);
  }
  return name;
}

Meaning compile_meaning(const Expr& expr, const MeaningScope& scope) {
  if (expr.kind == Expr::Kind::number || expr.kind == Expr::Kind::string)
    return {.constant = evaluate_scalar(expr, {})};
  const bool operation = expr.kind == Expr::Kind::operation;
  if (!operation && scope) {
    if (std::optional<Meaning> known = scope(expr)) return *std::move(known);
  }
  if (expr.kind == Expr::Kind::name) return {.constant = evaluate_scalar(expr, {})};
  const std::string_view name = operation ? operator_function(expr) : plain_name(expr.text);
  if (name == "where" && expr.arguments.size() == 3) {
    // The side that is not taken may name a parameter that was left out.
    const Meaning condition = compile_meaning(expr.arguments[0], scope);
    if (is_constant(condition)) return compile_meaning(expr.arguments[condition.constant != 0 ? 1 : 2], scope);
  }
  if (const Function* function = find_function(name)) return apply_function(*function, expr, scope);
  if (is_scalar_builtin(expr.text)) return scalar_builtin(expr, scope);
  if (std::optional<Meaning> whole = apply_array_function(name, expr, scope)) return *std::move(whole);
  unknown_function(expr, name);
}

bool is_elementwise(const Meaning& meaning) {
  return meaning.kind != Meaning::Kind::array_function &&
         std::all_of(meaning.operands.begin(), meaning.operands.end(), is_elementwise);
}

std::string to_string(const Meaning& meaning, std::span<const std::string> argument_names) {
  if (is_constant(meaning)) return number_text(meaning.constant);
  if (meaning.kind == Meaning::Kind::argument) {
    const size_t i = meaning.argument;
    return i < argument_names.size() ? argument_names[i] : fmt::format("t{}", i - argument_names.size() + 1);
  }
  std::vector<std::string> parts;
  parts.reserve(meaning.operands.size());
  for (const Meaning& operand : meaning.operands) parts.push_back(to_string(operand, argument_names));
  if (meaning.kind == Meaning::Kind::sequence) {
    for (size_t i = 0; i + 1 < parts.size(); ++i) parts[i] = fmt::format("t{} = {}", i + 1, parts[i]);
    return join(parts, "; ");
  }
  const bool whole = meaning.kind == Meaning::Kind::array_function;
  return fmt::format("{}({})", whole ? meaning.array_function.name : meaning.function->name, join(parts));
}

}  // namespace sfpusim
