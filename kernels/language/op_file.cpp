#include "kernels/language/op_file.hpp"

#include <algorithm>
#include <map>

#include "base/names.hpp"
#include "kernels/language/op_lines.hpp"

namespace sfpusim {
namespace {

using Kind = Statement::Kind;

/// Where a block stands, which decides the lines that it may hold.
struct Place {
  bool in_launch = false;
  int depth = 0;
};

struct Keyword {
  std::string_view word;
  Kind kind;
  size_t least;  ///< Values that follow it.
  size_t most;
  bool in_graph;
  bool in_launch;
};

constexpr Keyword keywords[] = {
    {"return", Kind::result, 1, 1, true, false},    {"means", Kind::means, 1, 1, true, true},
    {"require", Kind::require, 2, 2, true, true},   {"unsupported", Kind::unsupported, 1, 1, true, true},
    {"note", Kind::note, 1, 1, true, true},         {"launch", Kind::launch, 0, 0, true, false},
    {"sfpu", Kind::sfpu, 2, SIZE_MAX, false, true}, {"pack", Kind::pack, 1, 1, false, true},
    {"set", Kind::set, 1, 1, false, true},          {"argument", Kind::argument, 1, 1, false, true},
};

void read_signature(Line line, Definition& definition) {
  definition.name = line.take_name("the op's name");
  std::set<std::string> seen;
  const auto take_new_name = [&] {
    const TextPos where = line.where();
    std::string name = line.take_name("an operand or a parameter");
    if (!seen.insert(name).second) fail_at(where, fmt::format("'{}' is listed twice", name));
    return name;
  };
  line.expect("(");
  bool in_params = line.accept(";");
  while (!line.accept(")")) {
    std::string name = take_new_name();
    if (line.accept("=")) {
      in_params = true;
      definition.params.push_back({std::move(name), line.take_expression()});
    } else if (in_params) {
      definition.params.push_back({std::move(name), std::nullopt});
    } else {
      definition.operands.push_back(std::move(name));
    }
    if (line.accept(";")) {
      in_params = true;
    } else if (!line.accept(",") && !line.starts_with(")")) {
      line.expect(")");
    }
  }
  line.accept(":");
  line.expect_end();
}

/// The lines that describe a version instead of computing. False if this is not one.
bool read_attribute(Line line, Definition& definition) {
  const TextPos where = line.where();
  try {
    if (line.accept_keyword("doc")) {
      definition.doc.push_back(line.take_rest());
    } else if (line.accept_keyword("alias")) {
      for (std::string& word : line.take_words()) definition.aliases.push_back(std::move(word));
    } else if (line.accept_keyword("input")) {
      definition.inputs = line.take_words();
    } else if (line.accept_keyword("chips")) {
      for (const std::string& word : line.take_words()) definition.chips.push_back(parse_arch(word));
    } else if (line.accept_keyword("release")) {
      definition.release = parse_release(line.take_rest());
    } else if (line.accept_keyword("when")) {
      definition.when = line.take_expression();
    } else if (line.accept_keyword("means")) {
      definition.means = line.take_expression();
    } else if (line.accept_keyword("pad")) {
      definition.pad = line.take_expression();
    } else if (line.accept_keyword("whole")) {
      definition.whole = true;
    } else if (line.accept_keyword("random")) {
      definition.random = true;
      if (!line.at_end()) definition.law = line.take_expression();
    } else {
      return false;
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) fail_at(where, error.what());
    throw;
  }
  line.expect_end();
  return true;
}

/// `t = f(x)` and then `return t` is `return f(x)`, so that the step knows that it gives the result.
void fold_final_assignment(std::vector<Statement>& block) {
  if (block.size() < 2 || block.back().kind != Kind::result) return;
  const Expr& result = block.back().values[0];
  Statement& before = block[block.size() - 2];
  if (before.kind != Kind::assign || result.kind != Expr::Kind::name || result.text != before.name) return;
  before.kind = Kind::result;
  block.pop_back();
}

void collect_names(const std::vector<Statement>& block, std::set<std::string>& read, std::set<std::string>& assigned) {
  for (const Statement& statement : block) {
    std::set<std::string> names;
    for (const Expr& value : statement.values) collect_names(value, names);
    for (const std::string& name : names) {
      if (!assigned.contains(name)) read.insert(name);
    }
    if (statement.kind == Kind::assign) assigned.insert(statement.name);
    collect_names(statement.body, read, assigned);
    collect_names(statement.otherwise, read, assigned);
  }
}

class Parser {
 public:
  explicit Parser(const SourceFile& source) : source_(source), lines_(split_lines(source)) {}

  std::vector<Definition> file() {
    std::vector<Definition> definitions;
    Definition loose{.text = source_.text, .where = {source_.name}};
    const size_t margin = lines_.empty() ? 0 : lines_[0].indent();
    while (next_ < lines_.size()) {
      require_indent(margin);
      if (Line line = lines_[next_]; line.accept_keyword("op")) {
        definitions.push_back(definition(line));
      } else {
        item(loose.body, &loose, {});
      }
    }
    if (!loose.body.empty()) definitions.push_back(finish_loose(std::move(loose)));
    return definitions;
  }

 private:
  static Definition finish_loose(Definition loose) {
    // A file may end with its result, as in `log(x)` or `y = log(x)`.
    if (loose.body.back().kind == Kind::assign) loose.body.back().kind = Kind::result;
    fold_final_assignment(loose.body);
    std::set<std::string> read;
    std::set<std::string> assigned;
    collect_names(loose.body, read, assigned);
    loose.operands = implicit_operands(read);
    return loose;
  }

  Definition definition(const Line& header) {
    Definition result{.where = lines_[next_++].where()};
    read_signature(header, result);
    result.body = block(header, &result, {});
    result.text = source_.text.substr(header.begin(), lines_[next_ - 1].end() - header.begin()) + "\n";
    return result;
  }

  void require_indent(size_t indent) const {
    if (lines_[next_].indent() != indent) fail_at(lines_[next_].where(), "this line's indent matches no open block");
  }

  /// The lines indented under `header`. Attributes go to `owner`, which only a definition's own block has.
  std::vector<Statement> block(const Line& header, Definition* owner, Place place) {
    const auto inside = [&] { return next_ < lines_.size() && lines_[next_].indent() > header.indent(); };
    if (!inside()) fail_at(header.where(), "expected indented lines below this one");
    std::vector<Statement> statements;
    for (const size_t indent = lines_[next_].indent(); inside();) {
      require_indent(indent);
      item(statements, owner, place);
    }
    fold_final_assignment(statements);
    return statements;
  }

  void item(std::vector<Statement>& statements, Definition* owner, Place place) {
    Line line = lines_[next_++];
    if (owner != nullptr && read_attribute(line, *owner)) return;
    statements.push_back(line.accept_keyword("if") ? branch(line, place) : statement(line, place));
  }

  Statement branch(Line line, Place place) {
    if (++place.depth > max_expression_depth) {
      fail_at(line.where(), fmt::format("blocks are nested more than {} deep", max_expression_depth));
    }
    Statement result{.kind = Kind::branch, .where = line.where()};
    result.values.push_back(line.take_expression());
    result.body = opened_block(line, place);
    if (next_ == lines_.size() || lines_[next_].indent() != line.indent()) return result;
    Line following = lines_[next_];
    if (following.accept_keyword("elif")) {
      ++next_;
      result.otherwise.push_back(branch(following, place));
    } else if (following.accept_keyword("else")) {
      ++next_;
      result.otherwise = opened_block(following, place);
    }
    return result;
  }

  std::vector<Statement> opened_block(Line& header, Place place) {
    header.accept(":");
    header.expect_end();
    return block(header, nullptr, place);
  }

  Statement statement(Line line, Place place) {
    Statement result{.where = line.where()};
    for (const Keyword& keyword : keywords) {
      if (!line.accept_keyword(keyword.word)) continue;
      if (!(place.in_launch ? keyword.in_launch : keyword.in_graph)) {
        fail_at(result.where,
                fmt::format("'{}' belongs {} a launch", keyword.word, place.in_launch ? "outside" : "in"));
      }
      result.kind = keyword.kind;
      if (keyword.kind == Kind::launch) {
        result.body = opened_block(line, {true, place.depth + 1});
      } else {
        read_values(line, keyword, result);
      }
      return result;
    }
    result.values.push_back(line.take_argument());
    result.name = std::exchange(result.values[0].keyword, "");
    if (result.name.empty()) {
      if (result.values[0].kind == Expr::Kind::name && (place.in_launch || !line.at_end())) misspelt(result.values[0]);
      if (place.in_launch) fail_at(result.where, "expected a step of the launch, such as d0 = x");
      result.kind = Kind::result;
    }
    line.expect_end();
    return result;
  }

  static void read_values(Line& line, const Keyword& keyword, Statement& statement) {
    do {
      statement.values.push_back(line.take_argument());
    } while (statement.values.size() < keyword.most && line.accept(","));
    if (statement.values.size() < keyword.least) line.expect(",");
    line.expect_end();
    if (keyword.kind == Kind::set) {
      statement.name = std::exchange(statement.values[0].keyword, "");
      if (statement.name.empty()) fail_at(statement.where, "expected set NAME = VALUE");
    }
    const bool has_text = keyword.kind == Kind::require || keyword.kind == Kind::unsupported ||
                          keyword.kind == Kind::note || keyword.kind == Kind::sfpu;
    const Expr& text = statement.values[keyword.least - 1];
    if (has_text && text.kind != Expr::Kind::string) fail_at(text.where, "expected text in quotation marks");
  }

  [[noreturn]] static void misspelt(const Expr& word) {
    std::vector<std::string> known{"op",    "if",      "elif", "else", "doc",   "alias", "input",
                                   "chips", "release", "when", "pad",  "whole", "random"};
    if (std::find(known.begin(), known.end(), word.text) != known.end()) {
      fail_at(word.where, fmt::format("'{}' cannot stand here", word.text));
    }
    for (const Keyword& keyword : keywords) known.emplace_back(keyword.word);
    fail_at(word.where, fmt::format("no kind of line starts with '{}'{}", word.text, suggestion(word.text, known)));
  }

  const SourceFile& source_;
  std::vector<Line> lines_;
  size_t next_ = 0;
};

}  // namespace

std::vector<Definition> parse_op_file(const SourceFile& source) { return Parser(source).file(); }

void inherit_from_first_versions(std::vector<Definition>& definitions) {
  std::map<std::string, Definition> shared;
  for (const Definition& version : definitions) {
    Definition& first = shared[version.name];
    if (!first.means) first.means = version.means;
    if (first.doc.empty()) first.doc = version.doc;
    if (first.inputs.empty()) first.inputs = version.inputs;
    for (const std::string& alias : version.aliases) {
      if (std::count(first.aliases.begin(), first.aliases.end(), alias) == 0) first.aliases.push_back(alias);
    }
  }
  for (Definition& version : definitions) {
    const Definition& first = shared[version.name];
    if (!version.means) version.means = first.means;
    if (version.doc.empty()) version.doc = first.doc;
    if (version.inputs.empty()) version.inputs = first.inputs;
    version.aliases = first.aliases;
  }
}

void collect_names(const Expr& expr, std::set<std::string>& names) {
  if (expr.kind == Expr::Kind::name) names.insert(expr.text);
  for (const Expr& argument : expr.arguments) collect_names(argument, names);
}

std::vector<std::string> implicit_operands(const std::set<std::string>& names) {
  std::vector<std::string> operands{"x", "y", "z"};
  while (!operands.empty() && !names.contains(operands.back())) operands.pop_back();
  return operands;
}

std::string signature_text(const Definition& definition) {
  std::vector<std::string> params;
  params.reserve(definition.params.size());
  for (const auto& [name, fallback] : definition.params) {
    params.push_back(fallback ? fmt::format("{} = {}", name, to_string(*fallback)) : name);
  }
  const bool both = !params.empty() && !definition.operands.empty();
  return fmt::format("{}({}{}{})", definition.name, join(definition.operands), both ? "; " : "", join(params));
}

}  // namespace sfpusim
