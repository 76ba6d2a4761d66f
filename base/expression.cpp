#include "base/expression.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/error.hpp"

namespace sfpusim {
namespace {

struct Operator {
  std::string_view text;
  int precedence;
};

// Python's order, so `a & 1 == 0` tests the masked value. Longer spellings come first.
constexpr int comparison_precedence = 3;
constexpr int unary_precedence = 10;
constexpr auto operators = std::to_array<Operator>({{"**", 11},
                                                    {"||", 1},
                                                    {"&&", 2},
                                                    {"==", 3},
                                                    {"!=", 3},
                                                    {"<=", 3},
                                                    {">=", 3},
                                                    {"<<", 7},
                                                    {">>", 7},
                                                    {"<", 3},
                                                    {">", 3},
                                                    {"|", 4},
                                                    {"^", 5},
                                                    {"&", 6},
                                                    {"+", 8},
                                                    {"-", 8},
                                                    {"*", 9},
                                                    {"/", 9},
                                                    {"%", 9}});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

class Parser {
 public:
  Parser(std::string_view& text, TextPos& where) : text_(text), where_(where) { advance(0); }

  Expr expression(int lowest = 0) {
    const int outer_depth = depth_;
    deepen();
    Expr left = operand();
    if (peek() == '.' && is_name_character(peek(1))) refuse_method(text_.substr(1, name_length(1) - 1), "...");
    bool compared = false;
    for (const Operator* op = next_operator(); op != nullptr && op->precedence >= lowest; op = next_operator()) {
      // Python and C read `1 < x < 2` differently, and kernel authors write both.
      if (op->precedence == comparison_precedence && std::exchange(compared, true)) {
        fail_at(where_, "comparisons do not chain; put each in brackets, as in (1 < x) * (x < 2)");
      }
      deepen();  // A long chain of sums is as deep a tree as nested brackets are.
      Expr node = start(Expr::Kind::operation, op->text.size());
      node.arguments.push_back(std::move(left));
      node.arguments.push_back(expression(op->text == "**" ? unary_precedence : op->precedence + 1));
      left = std::move(node);
    }
    depth_ = outer_depth;
    return left;
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (text_.empty()) fail_at(where_, fmt::format("expected {} before the end", what));
    fail_at(where_, fmt::format("expected {} at '{}'", what, text_.substr(0, std::min<size_t>(20, text_.find('\n')))));
  }

 private:
  void deepen() {
    if (++depth_ > max_expression_depth) {
      fail_at(where_, fmt::format("the expression is nested more than {} deep", max_expression_depth));
    }
  }

  [[noreturn]] void refuse_method(std::string_view method, std::string_view object) const {
    fail_at(where_, fmt::format("method calls are not read; write {0}({1}) for {2}.{0}()", method, object,
                                object == "..." ? "(...)" : object));
  }

  /// Where a name that starts at `start` ends. It may have points in it, as ttnn.add has.
  [[nodiscard]] size_t name_length(size_t start = 0) const {
    size_t length = start;
    while (is_name_character(peek(length)) || (peek(length) == '.' && is_name_character(peek(length + 1)))) ++length;
    return length;
  }

  void advance(size_t count) {
    while (count < text_.size() && std::isspace(static_cast<unsigned char>(text_[count])) != 0) ++count;
    for (const char c : text_.substr(0, count)) {
      where_.line += c == '\n' ? 1 : 0;
      where_.column = c == '\n' ? 1 : where_.column + 1;
    }
    text_.remove_prefix(count);
  }

  [[nodiscard]] char peek(size_t ahead = 0) const { return ahead < text_.size() ? text_[ahead] : '\0'; }

  bool accept(char c) {
    if (peek() != c) return false;
    advance(1);
    return true;
  }

  Expr start(Expr::Kind kind, size_t length) {
    Expr node{.kind = kind, .text = std::string(text_.substr(0, length)), .where = where_};
    advance(length);
    return node;
  }

  [[nodiscard]] const Operator* next_operator() const {
    const auto* found = std::find_if(operators.begin(), operators.end(),
                                     [&](const Operator& op) { return text_.starts_with(op.text); });
    return found == operators.end() ? nullptr : found;
  }

  Expr operand() {
    const char c = peek();
    if (c == '-' || c == '+' || c == '!' || c == '~') {
      Expr node = start(Expr::Kind::operation, 1);
      node.arguments.push_back(expression(unary_precedence));
      if (c == '+') return std::move(node.arguments[0]);
      return node;
    }
    if (accept('(')) {
      Expr inner = expression();
      if (!accept(')')) expected("')'");
      return inner;
    }
    if (c == '"' || c == '\'') return quoted();
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return number();
    if (!is_name_character(c)) expected("a name, a number or '('");
    return name_or_call();
  }

  Expr quoted() {
    const size_t close = text_.find(peek(), 1);
    if (close == std::string_view::npos) fail_at(where_, "this quotation mark is never closed");
    Expr node = start(Expr::Kind::string, close + 1);
    node.text = node.text.substr(1, close - 1);
    return node;
  }

  Expr number() {
    const bool hex =
        peek() == '0' && (peek(1) | 0x20) == 'x' && std::isxdigit(static_cast<unsigned char>(peek(2))) != 0;
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + (hex ? 2 : 0), text_.data() + text_.size(), value,
                                              hex ? std::chars_format::hex : std::chars_format::general);
    const auto length = static_cast<size_t>(end - text_.data());
    if (error == std::errc::result_out_of_range) fail_at(where_, "this number is outside the range of a double");
    if (error != std::errc() || is_name_character(peek(length)) || peek(length) == '.') expected("a number");
    Expr node = start(Expr::Kind::number, length);
    node.number = value;
    return node;
  }

  Expr name_or_call() {
    const size_t length = name_length();
    const bool of_operand = length > 2 && peek(1) == '.' && peek() >= 'x' && peek() <= 'z';
    if (of_operand && peek(length) == '(') refuse_method(text_.substr(2, length - 2), text_.substr(0, 1));
    Expr node = start(Expr::Kind::name, length);
    if (!accept('(')) return node;
    node.kind = Expr::Kind::call;
    while (!accept(')')) {
      Expr argument = expression();
      if (argument.kind == Expr::Kind::name && accept('=')) {
        std::string keyword = std::move(argument.text);
        argument = expression();
        argument.keyword = std::move(keyword);
      }
      node.arguments.push_back(std::move(argument));
      if (!accept(',') && peek() != ')') expected("',' or ')'");
    }
    return node;
  }

  std::string_view& text_;
  TextPos& where_;
  int depth_ = 0;
};

std::string bracketed(const Expr& expr) {
  const bool compound = expr.kind == Expr::Kind::operation || std::signbit(expr.number);
  return compound ? "(" + to_string(expr) + ")" : to_string(expr);
}

}  // namespace

void fail_at(const TextPos& where, std::string_view message) {
  fail(ErrorKind::input, "{}:{}:{}: {}", where.file, where.line, where.column, message);
}

Expr take_expression(std::string_view& text, TextPos& where) { return Parser(text, where).expression(); }

Expr parse_expression(std::string_view text, TextPos where) {
  Parser parser(text, where);
  Expr expr = parser.expression();
  if (!text.empty()) parser.expected("an operator or the end");
  return expr;
}

std::string number_text(double value) { return std::isnan(value) ? "nan" : fmt::format("{}", value); }

std::string to_string(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::number: return expr.text.empty() ? number_text(expr.number) : expr.text;
    case Expr::Kind::name: return expr.text;
    case Expr::Kind::string:
      return fmt::format("{0}{1}{0}", expr.text.find('"') == std::string::npos ? '"' : '\'', expr.text);
    case Expr::Kind::operation:
      if (expr.arguments.size() == 1) return expr.text + bracketed(expr.arguments[0]);
      return fmt::format("{} {} {}", bracketed(expr.arguments[0]), expr.text, bracketed(expr.arguments[1]));
    case Expr::Kind::call: break;
  }
  std::string list;
  for (const Expr& argument : expr.arguments) {
    if (!list.empty()) list += ", ";
    list += (argument.keyword.empty() ? "" : argument.keyword + "=") + to_string(argument);
  }
  return fmt::format("{}({})", expr.text, list);
}

}  // namespace sfpusim
