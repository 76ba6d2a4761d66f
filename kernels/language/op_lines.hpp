// The lines of a .op file, and reading along one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/expression.hpp"
#include "sim/assembly/assembler.hpp"

namespace sfpusim {

/// One logical line without its comments. A copy reads on its own.
class Line {
 public:
  Line(std::string text, TextPos where, size_t indent, size_t begin, size_t end);

  [[nodiscard]] size_t indent() const { return indent_; }
  /// Offsets in the file.
  [[nodiscard]] size_t begin() const { return begin_; }
  [[nodiscard]] size_t end() const { return end_; }
  [[nodiscard]] const TextPos& where() const { return where_; }
  [[nodiscard]] bool at_end() const { return rest().empty(); }
  [[nodiscard]] bool starts_with(std::string_view token) const { return rest().starts_with(token); }

  bool accept(std::string_view token);
  /// Accepts the whole word, unless the line assigns to it.
  bool accept_keyword(std::string_view word);
  void expect(std::string_view token);
  void expect_end() const;

  std::string take_name(std::string_view what);
  Expr take_expression();
  /// `EXPR` or `NAME = EXPR`.
  Expr take_argument();
  std::string take_rest();
  std::vector<std::string> take_words();

 private:
  [[nodiscard]] std::string_view rest() const { return std::string_view(text_).substr(read_); }
  [[noreturn]] void expected(std::string_view what) const;
  void advance(size_t count);

  std::string text_;
  TextPos where_;
  size_t indent_;
  size_t begin_;
  size_t end_;
  size_t read_ = 0;
};

/// Leaves out blank lines and comments, and joins lines while a bracket is open.
std::vector<Line> split_lines(const SourceFile& source);

}  // namespace sfpusim
