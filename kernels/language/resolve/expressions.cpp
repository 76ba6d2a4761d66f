// The resolver's expressions: numbers, names, calls, and meanings.
#include <algorithm>

#include "arch/literal.hpp"
#include "base/names.hpp"
#include "kernels/language/catalog.hpp"
#include "kernels/language/resolve/graph_builder.hpp"

namespace sfpusim::language {
namespace {

bool is_number(const Argument& argument) { return argument.value.kind == Value::Kind::number; }

/// `expr` with its arguments replaced by their values, which are numbers or none.
Expr folded(Expr expr, const std::vector<Argument>& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    expr.arguments[i] = {is_number(argument) ? Expr::Kind::number : Expr::Kind::name,
                         argument.value.number,
                         is_number(argument) ? "" : "none",
                         {},
                         argument.keyword,
                         argument.where};
  }
  return expr;
}

/// ttnn's own reading of `2 * x` and `1 - x`: the tensor comes first.
void put_tensor_first(Call& call) {
  static const std::map<std::string, std::string> mirrored{{"add", "add"}, {"mul", "mul"}, {"sub", "rsub"},
                                                           {"eq", "eq"},   {"ne", "ne"},   {"lt", "gt"},
                                                           {"le", "ge"},   {"gt", "lt"},   {"ge", "le"}};
  const auto found = mirrored.find(call.name);
  if (found == mirrored.end() || is_tensor(call.arguments[0].value)) return;
  call.name = found->second;
  std::swap(call.arguments[0], call.arguments[1]);
}

/// ttnn's keywords for where a result is kept and when it is computed, which change no value.
bool is_placement(const Expr& argument) {
  return argument.keyword == "memory_config" || argument.keyword == "queue_id" || argument.keyword == "cq_id";
}

/// A dtype by position, past all that the op itself takes, is `dtype=`: ttnn.typecast(x, ttnn.int32).
void name_extra_dtypes(Call& call, const Expr& expr, const std::vector<const Definition*>& versions) {
  size_t taken = versions.empty() ? SIZE_MAX : 0;
  for (const Definition* version : versions) taken = std::max(taken, version->operands.size() + version->params.size());
  for (size_t i = taken; i < call.arguments.size(); ++i) {
    Argument& argument = call.arguments[i];
    if (!argument.keyword.empty() || !is_number(argument) || expr.arguments[i].kind != Expr::Kind::name) continue;
    const std::string spelt = lower_case(plain_name(expr.arguments[i].text));
    for (int code = 0; code <= code_of(DType::uint16); ++code) {
      if (spelt == name(static_cast<DType>(code))) argument.keyword = "dtype";
    }
  }
}

/// Names whose value is none become `none` itself, which a meaning takes as an argument left out.
Expr with_absent_names(Expr expr, const Names& names) {
  if (expr.kind == Expr::Kind::call && expr.text == "given") return expr;
  for (Expr& argument : expr.arguments) {
    const auto found = argument.kind == Expr::Kind::name ? names.find(argument.text) : names.end();
    if (found != names.end() && found->second.kind == Value::Kind::none) argument.text = "none";
    argument = with_absent_names(std::move(argument), names);
  }
  return expr;
}

}  // namespace

Value GraphBuilder::named(const Expr& name, Frame& frame) {
  const std::string& text = name.text;
  if (const auto found = frame.names.find(text); found != frame.names.end()) {
    if (frame.definition->name.empty()) used_params_.insert(text);
    return found->second;
  }
  const std::string plain = lower_case(plain_name(text));
  if (plain == "none") return {};
  if (is_scalar_builtin(plain)) return number_value(evaluate_scalar({name.kind, 0, plain, {}, {}, name.where}, {}));
  const Symbols symbols = setting_symbols(frame, settings_, op_.graph);
  if (const auto found = symbols.find(plain); found != symbols.end()) {
    op_.uses_approx = op_.uses_approx || plain == "approx";
    return number_value(found->second);
  }
  std::vector<std::string> known;
  for (const auto& entry : frame.names) known.push_back(entry.first);
  std::string hint = suggestion(text, known);
  if (hint.empty() && frame.definition->name.empty() && text.find('.') == std::string::npos) {
    hint = fmt::format("; the operands are x, y and z, and a parameter is given as --param {}=VALUE", text);
  }
  fail_at(name.where, fmt::format("unknown name '{}'{}", text, hint));
}

std::optional<double> GraphBuilder::query(const Expr& call, Frame& frame) {
  const std::string& name = call.text;
  const bool of_type = name == "dtype_of" || name == "rank" || name == "extent";
  if (call.kind != Expr::Kind::call || (!of_type && name != "given" && name != "is_scalar")) return std::nullopt;
  const size_t arity = name == "extent" ? 2 : 1;
  if (call.arguments.size() != arity) fail_at(call.where, fmt::format("wrong number of arguments for '{}'", name));
  const Value value = evaluate(call.arguments[0], frame);
  if (!of_type) return (name == "given" ? value.kind != Value::Kind::none : !is_tensor(value)) ? 1 : 0;
  const TensorType type = is_tensor(value) ? type_of(op_.graph, value.id) : TensorType{{}, frame.dtype};
  const auto rank = static_cast<double>(type.shape.size());
  if (name != "extent") return name == "rank" ? rank : code_of(type.dtype);
  const double dim = number(call.arguments[1], frame);
  if (!(dim >= -rank && dim < rank)) {
    fail(ErrorKind::usage, "shape {} has no dimension {}", to_string(type.shape), number_text(dim));
  }
  return static_cast<double>(type.shape[static_cast<size_t>(dim < 0 ? dim + rank : dim)]);
}

/// The side that is not taken may name a parameter that was left out.
std::optional<Value> GraphBuilder::short_circuit(const Expr& expr, bool first_holds, Frame& frame,
                                                 std::optional<DType> output_dtype) {
  if (expr.text == "where" && expr.arguments.size() == 3) {
    return evaluate(expr.arguments[first_holds ? 1 : 2], frame, output_dtype);
  }
  if (expr.text == (first_holds ? "||" : "&&")) return number_value(first_holds ? 1 : 0);
  return std::nullopt;
}

Value GraphBuilder::evaluate(const Expr& expr, Frame& frame, std::optional<DType> output_dtype) {
  const Nesting nesting(levels_, expr.where);
  if (expr.kind == Expr::Kind::name) return named(expr, frame);
  const bool operation = expr.kind == Expr::Kind::operation;
  if (!operation && expr.kind != Expr::Kind::call) return number_value(evaluate_scalar(expr, {}));
  if (const std::optional<double> answer = query(expr, frame)) return number_value(*answer);
  if (std::ranges::any_of(expr.arguments, is_placement)) {
    Expr plain = expr;
    std::erase_if(plain.arguments, is_placement);
    return evaluate(plain, frame, output_dtype);
  }

  Call step{std::string(operation ? operator_function(expr) : plain_name(expr.text)), {}, {}, expr.where};
  for (const Expr& argument : expr.arguments) {
    const Value value = evaluate(argument, frame);
    if (step.arguments.empty() && value.kind == Value::Kind::number) {
      if (std::optional<Value> chosen = short_circuit(expr, value.number != 0, frame, output_dtype)) return *chosen;
    }
    if (operation && value.kind == Value::Kind::none) {
      fail_at(argument.where, fmt::format("'{}' has no value", to_string(argument)));
    }
    step.arguments.push_back({argument.keyword, value, argument.where});
  }
  const auto& arguments = step.arguments;
  if (std::none_of(arguments.begin(), arguments.end(), [](const Argument& a) { return is_tensor(a.value); })) {
    if (operation || is_scalar_builtin(expr.text)) return number_value(evaluate_scalar(folded(expr, arguments), {}));
    const std::vector<const Definition*> known = versions(step.name);
    if (find_function(step.name) != nullptr && (known.empty() || !known[0]->operands.empty())) {
      return number_value(compile_meaning(folded(expr, arguments), {}).constant);
    }
  }
  if (operation) put_tensor_first(step);
  if (!operation) name_extra_dtypes(step, expr, versions(step.name));
  step.text = to_string(expr);
  return call(std::move(step), frame, output_dtype);
}

double GraphBuilder::number(const Expr& expr, Frame& frame) {
  const Value value = evaluate(expr, frame);
  if (value.kind == Value::Kind::number) return value.number;
  fail_at(expr.where,
          fmt::format("expected a number, but '{}' is {}", to_string(expr), is_tensor(value) ? "a tensor" : "none"));
}

std::optional<Meaning> GraphBuilder::meaning(Frame& frame, const ArgumentOf& argument_of) {
  if (frame.means == nullptr) return std::nullopt;
  // A meaning is of the operands as they were passed, even if a later line has reused their names.
  Frame passed = frame;
  for (const auto& [name, value] : frame.arguments) passed.names[name] = value;
  bool complete = true;
  const MeaningScope scope = [&](const Expr& expr) -> std::optional<Meaning> {
    if (expr.kind == Expr::Kind::call) {
      const std::optional<double> answer = query(expr, passed);
      return answer ? std::optional(Meaning{.constant = *answer}) : std::nullopt;
    }
    const Value value = named(expr, passed);
    if (const std::optional<size_t> argument = argument_of(expr.text, value)) {
      return Meaning{.kind = Meaning::Kind::argument, .argument = *argument};
    }
    if (!is_tensor(value)) return Meaning{.constant = number(expr, passed)};
    complete = false;
    return Meaning{.kind = Meaning::Kind::argument};
  };
  Meaning result = compile_meaning(with_absent_names(*frame.means, passed.names), scope);
  return complete ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace sfpusim::language
