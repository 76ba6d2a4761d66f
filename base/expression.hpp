// The expression syntax shared by graphs, goldens and assembly operands. docs/op-files.md describes it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sfpusim {

/// A place in a text, counted from 1.
struct TextPos {
  std::string file;
  int line = 1;
  int column = 1;
};

/// Throws "file:line:column: message".
[[noreturn]] void fail_at(const TextPos& where, std::string_view message);

struct Expr {
  enum class Kind { number, string, name, call, operation };

  Kind kind = Kind::number;
  double number = 0;
  std::string text;  ///< The string, the name, the function called, or the operator ("+", "<=").
  std::vector<Expr> arguments;
  std::string keyword;  ///< Set on an argument that was written `keyword=value`.
  TextPos where;
};

inline constexpr int max_expression_depth = 200;

/// Parses the longest expression that starts `text`, and removes it and the blanks after it. `where` is the place of
/// the first character, and moves on with `text`.
Expr take_expression(std::string_view& text, TextPos& where);

/// Parses all of `text`.
Expr parse_expression(std::string_view text, TextPos where);

/// Text that parses back to the same expression.
std::string to_string(const Expr& expr);

/// The shortest text that parses back to the same number.
std::string number_text(double value);

}  // namespace sfpusim
