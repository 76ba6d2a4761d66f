// What an op computes in exact arithmetic.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/expression.hpp"
#include "base/threads.hpp"
#include "kernels/exact/functions.hpp"
#include "sim/tensor/array.hpp"

namespace sfpusim {

/// A function of whole arrays, such as a reduction.
struct ArrayFunction {
  std::string name;
  std::function<Array(std::span<const Array>, const Threads&)> apply;
};

/// An expression over numbered arguments, with its parameters folded in.
struct Meaning {
  /// In a `sequence`, operand i becomes argument `argument + i` for those after it, and the last is the result.
  /// It keeps a graph's shared steps from being repeated, and only stands at the top of Op::meaning.
  enum class Kind { constant, argument, function, array_function, sequence };

  Kind kind = Kind::constant;
  double constant = 0;
  size_t argument = 0;
  const Function* function = nullptr;
  ArrayFunction array_function;
  std::vector<Meaning> operands;
};

/// Gives what a name, or a call that the caller defines, stands for, and nothing for any other.
using MeaningScope = std::function<std::optional<Meaning>(const Expr&)>;

/// The function that an operator stands for: "sub" for a "-" with two arguments.
std::string_view operator_function(const Expr& operation);

/// "log" for "ttnn.log" and "torch.log".
std::string_view plain_name(std::string_view name);

/// An argument written `none` counts as left out.
Meaning compile_meaning(const Expr& expr, const MeaningScope& scope);

/// No array function is involved.
bool is_elementwise(const Meaning& meaning);

/// With broadcasting; the result is float64. An element-wise meaning keeps no whole intermediate array.
Array evaluate(const Meaning& meaning, std::span<const Array> arguments, const Threads& host = {});

/// An element-wise meaning on `count` elements of each argument. `out` is none of them.
void evaluate_block(const Meaning& meaning, const double* const* arguments, double* out, size_t count);

std::string to_string(const Meaning& meaning, std::span<const std::string> argument_names);

}  // namespace sfpusim
