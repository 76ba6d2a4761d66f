#include "kernels/language/op_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace sfpusim {
namespace {

constexpr std::string_view blanks = " \t\n\f\v";

size_t name_length(std::string_view text) {
  const auto in_name = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; };
  return std::find_if_not(text.begin(), text.end(), in_name) - text.begin();
}

std::string_view without_leading_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

bool starts_with_keyword(std::string_view text, std::string_view word) {
  if (text.substr(0, name_length(text)) != word) return false;
  return !without_leading_blanks(text.substr(word.size())).starts_with('=');
}

/// One physical line up to its comment. Counts the brackets that it opens and closes.
std::string_view code_of(std::string_view line, int& open_brackets) {
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '#') {
      return line.substr(0, i);
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(' || c == ')') {
      open_brackets += c == '(' ? 1 : -1;
    }
  }
  return line;
}

/// A tab reaches the next multiple of eight.
size_t indent_of(std::string_view margin) {
  size_t indent = 0;
  for (const char c : margin) indent = c == '\t' ? (indent / 8 + 1) * 8 : indent + 1;
  return indent;
}

}  // namespace

Line::Line(std::string text, TextPos where, size_t indent, size_t begin, size_t end)
    : text_(std::move(text)), where_(std::move(where)), indent_(indent), begin_(begin), end_(end) {
  text_.erase(text_.find_last_not_of(blanks) + 1);
  advance(0);
}

void Line::advance(size_t count) {
  const size_t stop = text_.size() - without_leading_blanks(rest().substr(count)).size();
  for (; read_ < stop; ++read_) {
    const bool new_line = text_[read_] == '\n';
    where_.line += new_line ? 1 : 0;
    where_.column = new_line ? 1 : where_.column + 1;
  }
}

void Line::expected(std::string_view what) const {
  if (at_end()) fail_at(where_, fmt::format("expected {} before the end of the line", what));
  fail_at(where_, fmt::format("expected {} at '{}'", what, rest().substr(0, std::min<size_t>(20, rest().find('\n')))));
}

bool Line::accept(std::string_view token) {
  if (!starts_with(token)) return false;
  advance(token.size());
  return true;
}

bool Line::accept_keyword(std::string_view word) { return starts_with_keyword(rest(), word) && accept(word); }

void Line::expect(std::string_view token) {
  if (!accept(token)) expected(fmt::format("'{}'", token));
}

void Line::expect_end() const {
  if (!at_end()) expected("the end of the line");
}

std::string Line::take_name(std::string_view what) {
  std::string name(rest().substr(0, name_length(rest())));
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) expected(what);
  advance(name.size());
  return name;
}

Expr Line::take_expression() {
  std::string_view text = rest();
  Expr expr = sfpusim::take_expression(text, where_);
  read_ = text_.size() - text.size();
  return expr;
}

Expr Line::take_argument() {
  Expr first = take_expression();
  if (first.kind != Expr::Kind::name || !accept("=")) return first;
  Expr value = take_expression();
  value.keyword = std::move(first.text);
  return value;
}

std::string Line::take_rest() {
  std::string text(rest());
  advance(text.size());
  return text;
}

std::vector<std::string> Line::take_words() {
  if (at_end()) expected("a word");
  std::vector<std::string> words;
  while (!at_end()) {
    std::string_view word = rest().substr(0, rest().find_first_of(blanks));
    advance(word.size());
    if (word.ends_with(',')) word.remove_suffix(1);
    words.emplace_back(word);
  }
  return words;
}

std::vector<Line> split_lines(const SourceFile& source) {
  const std::string_view all = source.text;
  std::vector<Line> lines;
  size_t at = 0;
  int number = 0;
  const auto next_physical = [&] {
    const std::string_view line = all.substr(at, all.find('\n', at) - at);
    at += line.size() + 1;
    ++number;
    return line;
  };
  while (at < all.size()) {
    const size_t begin = at;
    const std::string_view first = next_physical();
    const TextPos where{source.name, number, 1};
    const std::string_view content = without_leading_blanks(first);
    int open_brackets = 0;
    // Prose keeps its '#' and its unmatched brackets.
    std::string text(starts_with_keyword(content, "doc") ? first : code_of(first, open_brackets));
    while (open_brackets > 0 && at < all.size()) text.append("\n").append(code_of(next_physical(), open_brackets));
    if (without_leading_blanks(text).empty()) continue;
    lines.emplace_back(std::move(text), where, indent_of(first.substr(0, first.size() - content.size())), begin,
                       at - 1);
    if (open_brackets > 0) fail_at(lines.back().where(), "a '(' on this line is never closed");
  }
  return lines;
}

}  // namespace sfpusim
