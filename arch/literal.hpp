// The numbers that users type, in options and in files: arithmetic, and the encodings of the chips' formats.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/expression.hpp"

namespace sfpusim {

/// Gives the value of a name or a call that the caller defines, and nothing for any other.
using Lookup = std::function<std::optional<double>(const Expr&)>;

/// Arithmetic on plain numbers. Bit operators need whole numbers. Beside what `lookup` knows there are `inf`, `nan`,
/// `pi`, `true`, `false`, and functions for encodings such as `f32`, `hi16` and `lo16`.
double evaluate_scalar(const Expr& expr, const Lookup& lookup);

/// Whether `evaluate_scalar` itself defines this constant or function.
bool is_scalar_builtin(std::string_view name);

/// A number or arithmetic on numbers, such as `-pi` or `2**-126`, in any letter case; nothing for other text.
std::optional<double> typed_number(std::string_view text);

/// Refuses `^` in an expression over floats, where it can only be meant as a power.
void refuse_caret(std::string_view text);

}  // namespace sfpusim
