#include "sim/assembly/statements.hpp"

#include <algorithm>
#include <cctype>

#include "base/names.hpp"

namespace sfpusim::assembly {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '$';
}

void skip(std::string_view& text, TextPos& where, size_t count) {
  while (count < text.size() && std::isspace(static_cast<unsigned char>(text[count])) != 0) ++count;
  text.remove_prefix(count);
  where.column += static_cast<int>(count);
}

bool accept(std::string_view& text, TextPos& where, char c) {
  if (!text.starts_with(c)) return false;
  skip(text, where, 1);
  return true;
}

void add_statement(std::string_view text, TextPos where, std::vector<Statement>& statements) {
  skip(text, where, 0);
  while (!text.empty()) {
    const TextPos start = where;
    std::string name = take_name(text, where);
    if (name.empty()) fail_at(start, fmt::format("expected an instruction or a directive at '{}'", text.substr(0, 20)));
    if (accept(text, where, ':')) continue;
    if (text.starts_with('=')) {
      // Written again with a comma for the sign, in the same columns.
      name.resize(static_cast<size_t>(where.column - start.column), ' ');
      statements.push_back({".set", ".set", start, fmt::format("{},{}", name, text.substr(1)), start});
    } else {
      statements.push_back({name, lower_case(name), start, std::string(text), where});
    }
    return;
  }
}

/// Cuts the text at line ends and semicolons. Comments become blanks, so that columns stay true.
class Splitter {
 public:
  explicit Splitter(const SourceFile& source) : text_(source.text), here_{.file = source.name}, start_(here_) {}

  std::vector<Statement> run() && {
    while (!text_.empty()) {
      if (text_.starts_with('#') || text_.starts_with("//")) {
        blank(std::min(text_.find('\n'), text_.size()));
      } else if (text_.starts_with("/*")) {
        const size_t close = text_.find("*/", 2);
        if (close == npos) fail_at(here_, "this comment is never closed");
        blank(close + 2);
      } else if (text_.starts_with('"')) {
        const size_t close = text_.find_first_of("\"\n", 1);
        if (close == npos || text_[close] != '"') fail_at(here_, "this quotation mark is never closed");
        keep(close + 1);
      } else if (text_.starts_with(';')) {
        blank(1);
        finish();
      } else if (text_.starts_with('\n') || text_.starts_with('\\')) {  // `\name` is a macro's `name`.
        blank(1);
      } else {
        keep(1);
      }
    }
    finish();
    return std::move(statements_);
  }

 private:
  void keep(size_t count) {
    pending_ += text_.substr(0, count);
    text_.remove_prefix(count);
    here_.column += static_cast<int>(count);
  }

  void blank(size_t count) {
    for (const char c : text_.substr(0, count)) {
      pending_ += ' ';
      ++here_.column;
      if (c != '\n') continue;
      ++here_.line;
      here_.column = 1;
      finish();
    }
    text_.remove_prefix(count);
  }

  void finish() {
    add_statement(pending_, start_, statements_);
    pending_.clear();
    start_ = here_;
  }

  std::string_view text_;
  TextPos here_;
  TextPos start_;
  std::string pending_;
  std::vector<Statement> statements_;
};

/// The directive that ends the block which this one opens or continues.
std::string_view closer(std::string_view key) {
  if (key == ".rept") return ".endr";
  if (key == ".macro") return ".endm";
  return key == ".if" || key == ".elif" || key == ".else" ? ".endif" : "";
}

void match_blocks(std::vector<Statement>& statements) {
  std::vector<size_t> open;
  for (size_t i = 0; i < statements.size(); ++i) {
    Statement& statement = statements[i];
    if (statement.key == ".elseif") statement.key = ".elif";
    const std::string& key = statement.key;
    const bool continues = key == ".elif" || key == ".else";
    if (continues || key == ".endif" || key == ".endr" || key == ".endm") {
      if (open.empty()) fail_at(statement.where, fmt::format("{} belongs to no open block", key));
      Statement& opener = statements[open.back()];
      if (closer(opener.key) != (continues ? ".endif" : key) || (continues && opener.key == ".else")) {
        fail_at(statement.where, fmt::format("expected {} for the {} on line {}, not {}", closer(opener.key),
                                             opener.key, opener.where.line, key));
      }
      if (key != ".elif" && !statement.rest.empty()) {
        fail_at(statement.rest_where, fmt::format("{} takes no operands", key));
      }
      opener.next_clause = i;
      open.pop_back();
    }
    if (!closer(key).empty()) open.push_back(i);
  }
  if (!open.empty()) {
    const Statement& opener = statements[open.back()];
    fail_at(opener.where, fmt::format("this {} has no {}", opener.key, closer(opener.key)));
  }
}

}  // namespace

std::string take_name(std::string_view& text, TextPos& where) {
  std::string name(text.begin(), std::ranges::find_if_not(text, is_name_character));
  skip(text, where, name.size());
  return name;
}

std::vector<Statement> split_statements(const SourceFile& source) {
  if (source.text.find('\0') != npos) fail(ErrorKind::input, "{} is a binary file, not assembly text", source.name);
  std::vector<Statement> statements = Splitter(source).run();
  match_blocks(statements);
  return statements;
}

std::vector<Expr> parse_operands(std::string_view text, TextPos where) {
  std::vector<Expr> operands;
  if (text.empty()) return operands;
  do {
    Expr operand = take_expression(text, where);
    if (operand.kind == Expr::Kind::name && accept(text, where, '=')) {
      std::string keyword = std::move(operand.text);
      operand = take_expression(text, where);
      operand.keyword = std::move(keyword);
    }
    operands.push_back(std::move(operand));
  } while (accept(text, where, ','));
  if (!text.empty()) fail_at(where, fmt::format("expected ',' or the end of the line at '{}'", text.substr(0, 20)));
  return operands;
}

}  // namespace sfpusim::assembly
