#include "verify/tosa_check.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "base/float_bits.hpp"
#include "base/names.hpp"
#include "base/wording.hpp"
#include "verify/tosa/rules.hpp"

namespace sfpusim {
namespace {

/// What an operator's reference implementation asks of it. `slope` x |x| is the tensor of bounds.
struct OperatorRule {
  tosa::Rule rule;
  double slope = 0;
};

/// By ttnn's names. The figures are those of the TOSA reference model of June 2025.
std::map<std::string, OperatorRule, std::less<>> operator_rules(DType dtype) {
  const double base = dtype == DType::float32 ? 3 : 1;
  std::map<std::string, OperatorRule, std::less<>> rules{
      {"recip", {tosa::Ulp{1, 1}}},
      {"rsqrt", {tosa::Ulp{2, 2}}},
      {"erf", {tosa::Ulp{5, 5}}},
      {"exp", {tosa::AbsError{.base_bound = base}, 2}},
      {"log", {tosa::AbsError{.lower_bound = 0.5, .base_bound = 5}}},
      {"sigmoid", {tosa::AbsError{.base_bound = 2}, 2}},
      {"tanh", {tosa::AbsError{.lower_bound = 0.5, .base_bound = 4 * base}, 8}},
  };
  for (const char* op : {"add", "sub", "mul", "ceil", "floor"}) rules[op] = {tosa::Ulp{0.5, 0.5}};
  for (const char* op : {"abs", "neg", "maximum", "minimum", "clamp", "where", "eq", "gt", "ge"}) {
    rules[op] = {tosa::Exact{}};
  }
  return rules;
}

template <class SomeMeaning>
SomeMeaning& last_step(SomeMeaning& meaning) {
  return meaning.kind == Meaning::Kind::sequence ? meaning.operands.back() : meaning;
}

bool ends_in_product(const Meaning& meaning) {
  const Meaning& last = last_step(meaning);
  return last.kind == Meaning::Kind::array_function && last.array_function.name == "prod";
}

bool is_leaf(const Meaning& meaning) { return meaning.operands.empty(); }

/// `values` as the result is shaped; `prepare` has made sure that it can be.
Array shaped_like(const Array& values, const Array& output) {
  return values.size() == output.size() ? values.reshaped(output.shape()) : values.broadcast_to(output.shape());
}

OperatorRule product_rule(Meaning meaning, std::span<const Array> inputs, size_t results, const Threads& host) {
  last_step(meaning) = Meaning(last_step(meaning).operands[0]);
  const bool plain = meaning.kind == Meaning::Kind::argument;
  const size_t factors = (plain ? inputs[meaning.argument].size() : evaluate(meaning, inputs, host).size());
  const size_t each = factors / std::max<size_t>(results, 1);
  return {tosa::ReduceProduct{.factors = static_cast<double>(each)}};
}

/// The name of the one function that the meaning is, or nothing.
std::string_view sole_operator(const std::optional<Meaning>& meaning) {
  if (!meaning || meaning->kind != Meaning::Kind::function || !std::ranges::all_of(meaning->operands, is_leaf))
    return {};
  const Meaning& first = meaning->operands[0];
  const bool inverts = meaning->function->name == "div" && first.kind == Meaning::Kind::constant && first.constant == 1;
  return inverts ? "recip" : meaning->function->name;
}

OperatorRule elementwise_rule(const std::optional<Meaning>& meaning, const Graph& graph, DType dtype) {
  if (is_integer(dtype)) return {tosa::Exact{}};
  const auto rules = operator_rules(dtype);
  if (meaning && meaning->kind == Meaning::Kind::argument) {
    // A cast between floats may round toward zero.
    return {tosa::Ulp{0.5, is_integer(graph.inputs[meaning->argument].dtype) ? 0.5 : 1}};
  }
  if (const auto found = rules.find(sole_operator(meaning)); found != rules.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const auto& entry : rules) names.push_back(entry.first);
  fail(ErrorKind::usage, "--tosa needs a golden that is a product or one of TOSA's operators alone ({}); try --max-ulp",
       join(names));
}

Array bounds_for(const OperatorRule& rule, const Array& operand, const Array& output) {
  Doubles bounds(output.size());
  shaped_like(operand, output).read(0, bounds);
  for (double& bound : bounds) bound = rule.slope == 0 ? 0 : rule.slope * std::abs(bound);
  return {output.shape(), std::move(bounds)};
}

/// None if no input is a denormal.
std::optional<std::vector<Array>> flushed_inputs(std::vector<Array> inputs) {
  const auto denormal = [](uint32_t word) { return (word & exponent_mask) == 0 && (word & fraction_mask) != 0; };
  bool any = false;
  for (Array& input : inputs) {
    const bool floats = input.element() == Element::float32 || input.element() == Element::bfloat16;
    if (!floats || std::ranges::none_of(input.words(), denormal)) continue;
    Words words(input.words().begin(), input.words().end());
    for (uint32_t& word : words) word &= denormal(word) ? sign_mask : ~0U;
    input = {input.shape(), input.element(), std::move(words)};
    any = true;
  }
  return any ? std::optional(std::move(inputs)) : std::nullopt;
}

/// Each element's reference, or its other one where the result is nearer to that.
Array nearer_references(const Array& own, const Array& other, const Array& output) {
  const auto distance = [](double reference, double value) {
    if (reference == value || (std::isnan(reference) && std::isnan(value))) return 0.0;
    return std::isnan(reference - value) ? HUGE_VAL : std::abs(reference - value);
  };
  Doubles references(own.size());
  for (size_t i = 0; i < references.size(); ++i) {
    references[i] = distance(other[i], output[i]) < distance(own[i], output[i]) ? other[i] : own[i];
  }
  return {own.shape(), std::move(references)};
}

std::string usage_text(const tosa::Outcome& outcome) {
  const std::string used = percent(outcome.bound_used, significant(3));
  if (outcome.passed) return fmt::format("{} of TOSA's bound: {}", used, outcome.rule);
  return std::isfinite(outcome.bound_used) ? fmt::format("{} of TOSA's bound: {}", used, outcome.message)
                                           : outcome.message;
}

std::string sentence(std::string text) {
  text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text + ".";
}

}  // namespace

bool is_product(const Prepared& prepared) {
  const std::optional<Meaning> golden = golden_meaning(prepared.resolved, prepared.op);
  const std::optional<Meaning>& meaning = golden ? golden : prepared.op.meaning;
  return meaning && ends_in_product(*meaning);
}

void add_tosa_check(const Prepared& prepared, const Array& output, const Threads& host, Verdict& verdict) {
  const std::optional<Meaning> golden = golden_meaning(prepared.resolved, prepared.op);
  const std::optional<Meaning>& meaning = golden ? golden : prepared.op.meaning;
  const DType dtype = type_of(prepared.op.graph, prepared.op.graph.output).dtype;
  const bool product = meaning && ends_in_product(*meaning) && !is_integer(dtype);
  // TOSA judges an operator on the operands that it was given, and lets it flush the denormals among them.
  const std::vector<Array> inputs = rounded_inputs(prepared, host);
  const OperatorRule rule = product ? product_rule(*meaning, inputs, output.size(), host)
                                    : elementwise_rule(meaning, prepared.op.graph, dtype);

  tosa::Tensors tensors{.implementation = output};
  tensors.reference = golden ? shaped_like(evaluate(*golden, inputs, host), output) : prepared.golden.value_or(Array());
  if (const auto flushed = flushed_inputs(inputs); flushed && golden) {
    const Array other = shaped_like(evaluate(*golden, *flushed, host), output);
    tensors.reference = nearer_references(tensors.reference, other, output);
  }
  if (!is_integer(dtype)) tensors.format = tosa::float_format(dtype);
  if (meaning && tosa::uses_bounds(rule.rule)) {
    tensors.bounds = bounds_for(rule, evaluate(meaning->operands[0], inputs, host), output);
  }
  const tosa::Outcome outcome = tosa::verify(rule.rule, tensors);
  verdict.checks.push_back({"tosa", outcome.passed, outcome.bound_used, 1, usage_text(outcome) + ", by TOSA 1.0"});
  for (const std::string& warning : outcome.warnings) verdict.warnings.push_back(sentence(warning));
  const std::string_view op = sole_operator(meaning);
  if (!outcome.passed && dtype == DType::bfloat16 && (op == "add" || op == "sub" || op == "mul")) {
    verdict.warnings.push_back(
        fmt::format("The draft of TOSA 1.1 allows bfloat16 add, sub and mul 1 ULP. This result {}.",
                    tosa::verify(tosa::Ulp{1, 1}, tensors).passed ? "meets that" : "does not meet that either"));
  }
  if (is_block_float(dtype)) {
    verdict.warnings.emplace_back(
        "TOSA has no block floats; each element was allowed only the error of a block's largest.");
  }
  if (product && !outcome.passed && !is_leaf(last_step(*meaning).operands[0])) {
    verdict.warnings.emplace_back("TOSA's bound allows for the multiplications only, not for the steps before them.");
  }
}

}  // namespace sfpusim
