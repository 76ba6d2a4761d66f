// The syntax of .op files. docs/op-files.md describes it, and kernels/resolve/ gives it meaning.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "arch/chip.hpp"
#include "base/expression.hpp"
#include "kernels/language/release.hpp"
#include "sim/assembly/assembler.hpp"

namespace sfpusim {

struct Statement {
  enum class Kind { assign, result, branch, means, require, unsupported, note, launch, sfpu, pack, set, argument };

  Kind kind = Kind::assign;
  std::string name;  ///< What is assigned or set.
  std::vector<Expr> values;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
  TextPos where;
};

struct Parameter {
  std::string name;
  std::optional<Expr> fallback;
};

/// One version of an op.
struct Definition {
  std::string name;  ///< Empty for the steps outside any `op`.
  std::vector<std::string> operands;
  std::vector<Parameter> params;
  std::vector<std::string> aliases;
  std::vector<std::string> doc;
  std::vector<std::string> inputs;
  std::vector<Arch> chips;  ///< Empty for all.
  std::optional<Release> release;
  std::optional<Expr> when;
  std::optional<Expr> means;
  std::optional<Expr> pad;
  std::optional<Expr> law;
  bool whole = false;
  bool random = false;
  std::vector<Statement> body;
  std::string text;  ///< As written.
  TextPos where;
};

/// The definitions in order, and then the steps outside them, if there are any.
std::vector<Definition> parse_op_file(const SourceFile& source);

/// Gives each version what it leaves to the first version of its op, and all the op's aliases.
void inherit_from_first_versions(std::vector<Definition>& definitions);

/// Adds the names that the expression reads.
void collect_names(const Expr& expr, std::set<std::string>& names);

/// x, y and z up to the last of them that is among `names`.
std::vector<std::string> implicit_operands(const std::set<std::string>& names);

/// "logit(x; eps = none)"
std::string signature_text(const Definition& definition);

}  // namespace sfpusim
