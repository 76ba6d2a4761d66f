// Assembly text cut into statements, with its blocks matched up.
#pragma once

#include <string>
#include <vector>

#include "base/expression.hpp"
#include "sim/assembly/assembler.hpp"

namespace sfpusim::assembly {

struct Statement {
  std::string name;  ///< A mnemonic, a macro or a directive, as written. `NAME = EXPR` becomes `.set`.
  std::string key;   ///< The name in lower case.
  TextPos where;
  std::string rest;  ///< The operands, without comments.
  TextPos rest_where;
  size_t next_clause = 0;  ///< Of .rept, .macro, .if, .elif and .else: the statement that ends its lines.
};

/// Labels and comments are dropped. Fails if a block is not closed.
std::vector<Statement> split_statements(const SourceFile& source);

/// Expressions between commas, each of which may be `keyword=value`.
std::vector<Expr> parse_operands(std::string_view text, TextPos where);

/// Removes the name that starts `text`, and the blanks after it. Empty if there is none.
std::string take_name(std::string_view& text, TextPos& where);

}  // namespace sfpusim::assembly
