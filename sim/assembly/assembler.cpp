#include "sim/assembly/assembler.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <list>
#include <optional>
#include <utility>

#include "arch/isa.hpp"
#include "arch/literal.hpp"
#include "base/names.hpp"
#include "sim/assembly/operands.hpp"
#include "sim/assembly/statements.hpp"

namespace sfpusim {
namespace assembly {
namespace {

constexpr int max_depth = 64;
constexpr size_t max_steps = 1'000'000;
constexpr size_t max_expanded_bytes = size_t{64} << 20;
constexpr size_t least_statement_bytes = 16;
constexpr int64_t max_gap = 1'000'000'000;

/// What the compiler prints around the code.
constexpr auto bookkeeping = std::to_array<std::string_view>(
    {"ret", ".align", ".attribute", ".balign", ".file", ".global", ".globl", ".hidden", ".ident", ".loc", ".local",
     ".option", ".p2align", ".section", ".size", ".text", ".type", ".weak"});

using Symbols = std::map<std::string, Value, std::less<>>;

struct File {
  uint32_t index = 0;  ///< In Program::files.
  std::vector<Statement> statements;
};

struct Block {
  const File* file = nullptr;
  size_t first = 0;
  size_t end = 0;
};

struct Macro {
  std::vector<Expr> parameters;  ///< A name, or a default value under its keyword.
  Block body;
};

const std::string& parameter_name(const Expr& parameter) {
  return parameter.keyword.empty() ? parameter.text : parameter.keyword;
}

/// The number in a name such as "L3" or "arg0", if it is below `limit`.
std::optional<int> numbered(std::string_view name, std::string_view prefix, unsigned limit) {
  if (!name.starts_with(prefix)) return std::nullopt;
  unsigned number = 0;
  const char* last = name.data() + name.size();
  const auto [end, error] = std::from_chars(name.data() + prefix.size(), last, number);
  if (error != std::errc() || end != last || number >= limit) return std::nullopt;
  return static_cast<int>(number);
}

std::optional<Value> fixed_symbol(std::string_view name) {
  if (const auto n = numbered(name, "L", 16)) return Value{Value::Kind::lreg, static_cast<double>(*n)};
  if (const auto n = numbered(name, "arg", 128)) return Value{Value::Kind::argument, static_cast<double>(*n)};
  return std::nullopt;
}

const std::string& new_symbol(const std::string& name, const TextPos& where) {
  if (fixed_symbol(name)) fail_at(where, fmt::format("'{}' cannot be redefined", name));
  return name;
}

const std::string& new_symbol(const Expr& expr) {
  if (expr.kind != Expr::Kind::name || !expr.keyword.empty()) fail_at(expr.where, "expected the name of a symbol");
  return new_symbol(expr.text, expr.where);
}

std::vector<Expr> operands_of(const Statement& statement, size_t least = 0, size_t most = SIZE_MAX,
                              std::string_view usage = {}) {
  std::vector<Expr> operands = parse_operands(statement.rest, statement.rest_where);
  if (operands.size() < least || operands.size() > most) {
    fail_at(statement.where, fmt::format("{} takes {}", statement.key, usage));
  }
  for (const Expr& operand : operands) {
    if (!operand.keyword.empty()) fail_at(operand.where, "only a macro takes NAME=VALUE; a comparison is '=='");
  }
  return operands;
}

std::string string_operand(const Statement& statement) {
  Expr operand = std::move(operands_of(statement, 1, 1, "one text in quotation marks")[0]);
  if (operand.kind != Expr::Kind::string) fail_at(operand.where, "expected a text in quotation marks");
  return std::move(operand.text);
}

class Assembler {
 public:
  Assembler(Arch arch, const AssemblyOptions& options) : options_(options) {
    program_.arch = arch;
    for (const auto& [symbol, number] : options.symbols) globals_[symbol] = {.number = number};
    for (const Arch each : all_archs) globals_[std::string(name(each))] = {.number = each == arch ? 1.0 : 0.0};
  }

  Program run(const SourceFile& source) && {
    const Block whole = read(source);
    if (whole.end == 0) fail(ErrorKind::input, "{} has no instructions", source.name);
    expand(whole, {.file = source.name});
    return std::move(program_);
  }

 private:
  Block read(const SourceFile& source) {
    const auto index = static_cast<size_t>(std::ranges::find(program_.files, source.name) - program_.files.begin());
    if (index == program_.files.size()) program_.files.push_back(source.name);
    const File& file = files_.emplace_back(File{static_cast<uint32_t>(index), split_statements(source)});
    return {&file, 0, file.statements.size()};
  }

  void spend(size_t bytes, const TextPos& where) {
    expanded_bytes_ += least_statement_bytes + bytes;
    if (expanded_bytes_ > max_expanded_bytes) {
      fail_at(where, fmt::format("the program expands to more than {} MB of text", max_expanded_bytes >> 20));
    }
  }

  void expand(const Block& block, const TextPos& from) {
    if (++depth_ > max_depth)
      fail_at(from, fmt::format("macros, includes and blocks nest more than {} deep", max_depth));
    spend(0, from);
    for (size_t i = block.first; i < block.end; ++i) {
      const Statement& statement = block.file->statements[i];
      spend(statement.rest.size(), statement.where);
      if (statement.next_clause == 0) {
        simple_statement(statement, *block.file);
      } else if (statement.key == ".if") {
        i = choose(*block.file, i);
      } else {
        const Block body{block.file, i + 1, statement.next_clause};
        statement.key == ".rept" ? repeat(statement, body) : define(statement, body);
        i = body.end;
      }
    }
    --depth_;
  }

  void simple_statement(const Statement& statement, const File& file) {
    const std::string& key = statement.key;
    const SourcePos source = use_.value_or(SourcePos{file.index, static_cast<uint32_t>(statement.where.line)});
    if (const auto macro = macros_.find(statement.name); macro != macros_.end()) {
      call(statement, *macro->second, source);
    } else if (std::ranges::find(bookkeeping, key) != bookkeeping.end() || key.starts_with(".cfi_")) {
      return;
    } else if (key.starts_with('.')) {
      directive(statement, source);
    } else {
      instruction(statement, source);
    }
  }

  void directive(const Statement& statement, SourcePos source) {
    const std::string& key = statement.key;
    if (key == ".init" || key == ".tile") {
      operands_of(statement, 0, 0, "no operands");
      in_init_ = key == ".init";
      ++definitions_made_;
    } else if (key == ".set" || key == ".equ") {
      const std::vector<Expr> operands = operands_of(statement, 2, 2, "NAME, VALUE");
      const std::string& symbol = new_symbol(operands[0]);
      const Value value = evaluate(operands[1]).value;
      (locals_.contains(symbol) ? locals_ : globals_)[symbol] = value;
      ++definitions_made_;
    } else if (key == ".include") {
      include(statement);
    } else if (key == ".error") {
      fail_at(statement.where, string_operand(statement));
    } else if (key == ".word" || key == ".ttinsn") {
      words(statement, source);
    } else if (key == ".seed") {
      seed(statement, source);
    } else if (key == ".gap") {
      const std::vector<Expr> operands = operands_of(statement, 1, 1, "a number of cycles");
      gap_ += whole_number(evaluate(operands[0]), "the gap", 0, max_gap - gap_);
    } else {
      const std::vector<std::string> known{".init",   ".tile", ".set",   ".include", ".error", ".word",
                                           ".ttinsn", ".seed", ".gap",   ".rept",    ".endr",  ".if",
                                           ".elif",   ".else", ".endif", ".macro",   ".endm"};
      fail_at(statement.where, fmt::format("unknown directive '{}'{}", statement.name, suggestion(key, known)));
    }
  }

  /// Expands one branch, and gives the index of the .endif.
  size_t choose(const File& file, size_t clause) {
    bool chosen = false;
    for (; file.statements[clause].key != ".endif"; clause = file.statements[clause].next_clause) {
      const Statement& statement = file.statements[clause];
      spend(statement.rest.size(), statement.where);
      if (chosen) continue;
      chosen = statement.key == ".else" || number(operands_of(statement, 1, 1, "one condition")[0]) != 0;
      if (chosen) expand({&file, clause + 1, statement.next_clause}, statement.where);
    }
    return clause;
  }

  void repeat(const Statement& statement, const Block& body) {
    const std::vector<Expr> operands = operands_of(statement, 1, 2, "COUNT, and perhaps a NAME to count with");
    const int64_t count = whole_number(evaluate(operands[0]), "the count", 0, max_steps);
    const std::string counter = operands.size() == 2 ? new_symbol(operands[1]) : "";
    auto hidden = locals_.extract(counter);
    for (int64_t i = 0; i < count; ++i) {
      locals_[counter] = {.number = static_cast<double>(i)};
      const auto before = std::pair(definitions_made_, gap_);
      const size_t first = section().size();
      expand(body, statement.where);
      // A pass that left everything as it found it would give the same steps again.
      if (counter.empty() && before == std::pair(definitions_made_, gap_)) {
        emit_copies(first, count - 1 - i, statement.where);
        break;
      }
    }
    locals_.erase(counter);
    locals_.insert(std::move(hidden));
  }

  void emit_copies(size_t first, size_t copies, const TextPos& where) {
    std::vector<Step>& steps = section();
    const size_t added = copies * (steps.size() - first);
    require_room(added, where);
    for (size_t i = 0; i < added; ++i) steps.push_back(steps[first + i]);
  }

  void define(const Statement& statement, const Block& body) {
    ++definitions_made_;
    std::string_view text = statement.rest;
    TextPos where = statement.rest_where;
    const std::string macro_name = take_name(text, where);
    if (macro_name.empty()) fail_at(where, "expected the name of the macro");
    if (text.starts_with(',')) {
      text.remove_prefix(1);
      ++where.column;
    }
    Macro macro{parse_operands(text, where), body};
    for (const Expr& parameter : macro.parameters) {
      parameter.keyword.empty() ? new_symbol(parameter) : new_symbol(parameter.keyword, parameter.where);
    }
    macros_[macro_name] = &definitions_.emplace_back(std::move(macro));
  }

  void call(const Statement& statement, const Macro& macro, SourcePos source) {
    Symbols arguments;
    const std::vector<Expr> given = parse_operands(statement.rest, statement.rest_where);
    if (given.size() > macro.parameters.size()) {
      fail_at(statement.where, fmt::format("the macro '{}' takes {} arguments, not {}", statement.name,
                                           macro.parameters.size(), given.size()));
    }
    for (size_t i = 0; i < given.size(); ++i) {
      const std::string& key = given[i].keyword.empty() ? parameter_name(macro.parameters[i]) : given[i].keyword;
      if (std::ranges::find(macro.parameters, key, parameter_name) == macro.parameters.end()) {
        fail_at(given[i].where, fmt::format("the macro '{}' has no parameter '{}'", statement.name, key));
      }
      if (!arguments.emplace(key, evaluate(given[i]).value).second) {
        fail_at(given[i].where, fmt::format("'{}' is given twice", key));
      }
    }
    // The caller's own names are out of sight in the body.
    std::swap(locals_, arguments);
    spend(macro.body.file->statements[macro.body.first - 1].rest.size(), statement.where);
    for (const Expr& parameter : macro.parameters) {
      if (locals_.contains(parameter_name(parameter))) continue;
      if (parameter.keyword.empty()) {
        fail_at(statement.where, fmt::format("the macro '{}' needs its argument '{}'", statement.name, parameter.text));
      }
      const Value value = evaluate(parameter).value;
      locals_[parameter.keyword] = value;
    }
    use_ ? expand(macro.body, statement.where) : expand_outermost(statement, macro.body, source);
    std::swap(locals_, arguments);
  }

  /// A body serves many uses and may be the library's, so its steps and its mistakes are placed at the use.
  void expand_outermost(const Statement& statement, const Block& body, SourcePos source) {
    use_ = source;
    try {
      expand(body, statement.where);
    } catch (const Error& error) {
      fail_at(statement.where, fmt::format("in the macro '{}': {}", statement.name, error.what()));
    }
    use_.reset();
  }

  void include(const Statement& statement) {
    const std::string path = string_operand(statement);
    if (!options_.open) fail_at(statement.where, "no file can be included here");
    SourceFile source;
    try {
      source = options_.open(path, statement.where.file);
    } catch (const Error& error) {
      fail_at(statement.where, error.what());
    }
    spend(source.text.size(), statement.where);
    expand(read(source), statement.where);
  }

  void instruction(const Statement& statement, SourcePos source) {
    const InstructionForm* form = form_of(statement, program_.arch);
    if (form == nullptr) {
      std::vector<std::string> macro_names;
      macro_names.reserve(macros_.size());
      for (const auto& macro : macros_) macro_names.push_back(macro.first);
      fail_unknown_instruction(statement, std::move(macro_names));
    }
    const std::vector<Expr> expressions = operands_of(statement);
    std::vector<Operand> operands;
    operands.reserve(expressions.size());
    for (const Expr& expr : expressions) operands.push_back(evaluate(expr));
    emit(encode_step(*form, operands, statement.where), source, statement.where);
  }

  void words(const Statement& statement, SourcePos source) {
    for (const Expr& expr : operands_of(statement, 1, SIZE_MAX, "one or more instruction words")) {
      auto word = static_cast<uint32_t>(whole_number(evaluate(expr), "a word", INT32_MIN, UINT32_MAX));
      if (statement.key == ".word") word = unrotated(word, program_.arch);
      if (!decode(word, program_.arch)) fail_at(expr.where, why_undecodable(word, program_.arch));
      emit({.word = word}, source, statement.where);
    }
  }

  void seed(const Statement& statement, SourcePos source) {
    if (!chip(program_.arch).has_prng) {
      fail_at(statement.where, fmt::format("{} has no random number generator to seed", name(program_.arch)));
    }
    const std::vector<Expr> operands = operands_of(statement, 1, 1, "one seed");
    const Operand operand = evaluate(operands[0]);
    Step step{.kind = Step::Kind::seed};
    if (operand.value.kind == Value::Kind::argument) {
      step.argument = static_cast<int8_t>(operand.value.number);
    } else {
      step.word = static_cast<uint32_t>(whole_number(operand, "the seed", INT32_MIN, UINT32_MAX));
    }
    emit(step, source, statement.where);
  }

  std::vector<Step>& section() { return in_init_ ? program_.init : program_.tile; }

  void require_room(size_t steps, const TextPos& where) const {
    if (program_.init.size() + program_.tile.size() + steps > max_steps) {
      fail_at(where, fmt::format("the program has more than {} steps", max_steps));
    }
  }

  void emit(Step step, SourcePos source, const TextPos& where) {
    require_room(1, where);
    step.source = source;
    step.gap = static_cast<uint32_t>(std::exchange(gap_, 0));
    section().push_back(step);
  }

  [[nodiscard]] std::optional<Value> find(const Expr& expr) const {
    if (expr.kind != Expr::Kind::name) return std::nullopt;
    if (const std::optional<Value> fixed = fixed_symbol(expr.text)) return fixed;
    for (const Symbols* scope : {&locals_, &globals_}) {
      if (const auto found = scope->find(expr.text); found != scope->end()) return found->second;
    }
    if (const auto n = numbered(expr.text, "l", 16)) return Value{Value::Kind::lreg, static_cast<double>(*n)};
    return std::nullopt;
  }

  [[nodiscard]] double number(const Expr& expr) const {
    return evaluate_scalar(expr, [this](const Expr& leaf) -> std::optional<double> {
      const std::optional<Value> value = find(leaf);
      if (!value) return std::nullopt;
      if (value->kind == Value::Kind::argument) {
        fail_at(leaf.where, "a per-core argument is not known until the launch, so it must stand alone");
      }
      return value->number;
    });
  }

  [[nodiscard]] Operand evaluate(const Expr& expr) const {
    const std::optional<Value> symbol = find(expr);
    return {symbol ? *symbol : Value{.number = number(expr)}, &expr.where};
  }

  const AssemblyOptions& options_;
  Program program_;
  std::list<File> files_;
  std::list<Macro> definitions_;  ///< Never removed, since a macro may redefine itself while it runs.
  std::map<std::string, const Macro*, std::less<>> macros_;
  Symbols globals_;
  Symbols locals_;                ///< The running macro's arguments, and the counters of .rept.
  std::optional<SourcePos> use_;  ///< Of the outermost macro that is running.
  bool in_init_ = false;
  int64_t gap_ = 0;
  size_t definitions_made_ = 0;  ///< Of symbols and macros, and changes of section.
  int depth_ = 0;
  size_t expanded_bytes_ = 0;
};

}  // namespace
}  // namespace assembly

Program assemble(const SourceFile& source, Arch arch, const AssemblyOptions& options) {
  return assembly::Assembler(arch, options).run(source);
}

}  // namespace sfpusim
