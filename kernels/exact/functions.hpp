// The exact element-wise functions that meanings and goldens are written in.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace sfpusim {

struct FunctionArgument {
  std::string_view name;
  std::optional<double> fallback;  ///< Its value when a call leaves it out.
};

struct Function {
  std::string_view name;  ///< ttnn's. The operators are add, sub, mul, div, neg, pow, eq, ne, lt, le, gt, ge and so on.
  std::vector<FunctionArgument> arguments;
  /// out[i] = f(in[0][i], in[1][i], ...) as PyTorch defines it, good to a few units in a double's last place.
  /// `out` may be one of the inputs.
  void (*apply)(const double* const* in, double* out, size_t count);
  size_t operands = 1;  ///< How many of the arguments ttnn takes as tensors; the rest are parameters.
};

std::span<const Function> all_functions();

/// By its name or by another that ttnn or PyTorch has for it ("multiply", "reciprocal"). Null if there is none.
const Function* find_function(std::string_view name);

}  // namespace sfpusim
