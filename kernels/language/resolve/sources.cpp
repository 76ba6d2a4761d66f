#include "kernels/language/resolve/sources.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/names.hpp"
#include "kernels/embedded.hpp"
#include "kernels/language/catalog.hpp"

namespace sfpusim::language {
namespace {

namespace fs = std::filesystem;

bool is_builtin(const std::string& name) { return find_function(name) != nullptr || !builtin_versions(name).empty(); }

std::string route_key(const KernelRequest& request, Arch arch) {
  return fmt::format("the route of {} on {}", request.path, name(arch));
}

Expr name_expr(std::string name) { return {.kind = Expr::Kind::name, .text = std::move(name)}; }

/// A kernel file alone: its operands are copied to consecutive Dst tiles, and the first is packed.
Definition kernel_definition(const std::string& path, size_t operands, const std::string& meaning) {
  Definition definition;
  Statement launch{.kind = Statement::Kind::launch};
  for (size_t i = 0; i < operands; ++i) {
    definition.operands.push_back(i < 3 ? std::string(1, "xyz"[i]) : fmt::format("x{}", i));
    launch.body.push_back({.name = fmt::format("d{}", i), .values = {name_expr(definition.operands.back())}});
  }
  launch.body.push_back(
      {.kind = Statement::Kind::sfpu, .values = {name_expr("d0"), {.kind = Expr::Kind::string, .text = path}}});
  definition.body.push_back(std::move(launch));
  if (!meaning.empty()) definition.means = parse_expression(meaning, {"golden"});
  return definition;
}

Definition expression_definition(const std::string& text) {
  Expr expr = parse_expression(text, {"expression"});
  std::set<std::string> names;
  collect_names(expr, names);
  Definition definition{.operands = implicit_operands(names), .where = {"expression"}};
  if (expr.kind == Expr::Kind::name && definition.operands.empty()) {
    fail(ErrorKind::usage, "{}", unknown_op_text(text, callable_names()));
  }
  definition.body.push_back({.kind = Statement::Kind::result, .values = {std::move(expr)}, .where = definition.where});
  return definition;
}

}  // namespace

bool mentions_word(std::string_view text, std::string_view word) {
  const auto in_word = [&](size_t i) {
    return i < text.size() && (std::isalnum(text[i] & 0xff) != 0 || text[i] == '_');
  };
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t line = text.rfind('\n', at) + 1;
    if (!in_word(at - 1) && !in_word(at + word.size()) &&
        text.substr(line, at - line).find('#') == std::string_view::npos) {
      return true;
    }
  }
  return false;
}

FileKind kind_by_extension(const std::string& name) {
  static const std::map<std::string, FileKind> extensions{
      {".op", FileKind::graph}, {".s", FileKind::assembly}, {".asm", FileKind::assembly}, {".elf", FileKind::elf},
      {".h", FileKind::sfpi},   {".hh", FileKind::sfpi},    {".hpp", FileKind::sfpi},     {".cc", FileKind::sfpi},
      {".cpp", FileKind::sfpi}, {".cxx", FileKind::sfpi}};
  const auto found = extensions.find(lower_case(fs::path(name).extension().string()));
  return found != extensions.end() ? found->second : FileKind::not_a_file;
}

FileKind file_kind(const std::string& name) {
  if (const FileKind kind = kind_by_extension(name); kind != FileKind::not_a_file) return kind;
  std::error_code ignored;
  if (name == "x" || is_builtin(name) || !fs::is_regular_file(name, ignored)) return FileKind::not_a_file;
  if (read_file(name).starts_with("\177ELF")) return FileKind::elf;
  fail(ErrorKind::usage, "'{}' is not an op file: expected .op, .s, .elf or SFPI source (.h, .cpp)", name);
}

std::string Sources::locate(const std::string& path, const std::string& from) {
  if (path.starts_with(builtin_prefix)) return path;
  const size_t prefix = from.starts_with(builtin_prefix) ? builtin_prefix.size() : 0;
  const fs::path folder = fs::path(from.substr(prefix)).parent_path();
  return from.substr(0, prefix) + (prefix > 0 ? (folder / path).lexically_normal() : folder / path).string();
}

SourceFile Sources::text(const std::string& path) {
  if (path.starts_with(builtin_prefix)) {
    for (const auto& [name, text] : library_files()) {
      if (name == path.substr(builtin_prefix.size())) return {path, std::string(text)};
    }
    fail(ErrorKind::input, "the library has no file '{}'", path);
  }
  if (!op_.bundle.contains(path)) {
    const auto bundled = source_.files.find(path);
    op_.bundle[path] = bundled != source_.files.end() ? bundled->second : read_text(path);
    op_.files.push_back(path);
  }
  return {path, op_.bundle[path]};
}

void Sources::note_used(const SourceFile& source) {
  const auto same = [&](const SourceFile& other) { return other.name == source.name && other.text == source.text; };
  if (!source.text.empty() && std::none_of(op_.sources.begin(), op_.sources.end(), same)) op_.sources.push_back(source);
}

Program Sources::assembled(const KernelRequest& request, Arch arch) {
  const auto open = [this](const std::string& path, const std::string& from) {
    SourceFile source = text(locate(path, from));
    note_used(source);
    op_.uses_approx = op_.uses_approx || mentions_word(source.text, "approx");
    return source;
  };
  return assemble(open(request.path, ""), arch, {request.symbols, open});
}

Program Sources::captured(const KernelRequest& request, Arch arch, const std::string& key) {
  const auto bundled = source_.files.find(key);
  const SfpiOptions& options = request.sfpi;
  op_.uses_approx = op_.uses_approx || (options.init + options.call).find("APPROX") != std::string::npos;
  Program program;
  if (bundled != source_.files.end()) {
    program = assemble({request.path, bundled->second}, arch);
  } else if (file_kind(request.path) == FileKind::elf) {
    program = load_elf(request.path, arch);
  } else {
    SfpiKernel kernel = compile_sfpi(request.path, options, request.target);
    program = std::move(kernel.program);
    if (!kernel.old_headers) op_.bundle[route_key(request, arch)] = "today's";
  }
  if (const auto route = source_.files.find(route_key(request, arch)); route != source_.files.end()) {
    op_.bundle.insert(*route);
  }
  op_.bundle[key] = disassemble(program);
  op_.files.push_back(request.path);
  note_used({request.path, op_.bundle[key]});
  return program;
}

std::shared_ptr<const Program> Sources::program(const KernelRequest& request, Arch arch) {
  const FileKind kind = file_kind(request.path);
  if (kind == FileKind::not_a_file || kind == FileKind::graph) {
    fail(ErrorKind::input, "'{}' is not a kernel: expected .s, .elf or SFPI source (.h, .cpp)", request.path);
  }
  std::string key = fmt::format("{} on {}", request.path, name(arch));
  if (kind == FileKind::assembly) {
    for (const auto& [symbol, value] : request.symbols) key += fmt::format(" {}={}", symbol, value);
  } else {
    key += fmt::format(" init={} call={} defines={} fp32_dest={} approx={}", request.sfpi.init, request.sfpi.call,
                       join(request.sfpi.defines), request.target.fp32_dest, request.target.approx);
  }
  std::shared_ptr<const Program>& program = programs_[key];
  if (!program) {
    program = std::make_shared<const Program>(kind == FileKind::assembly ? assembled(request, arch)
                                                                         : captured(request, arch, key));
  }
  return program;
}

bool Sources::needs_old_headers(const KernelRequest& request, Arch arch) const {
  return file_kind(request.path) == FileKind::sfpi && !op_.bundle.contains(route_key(request, arch));
}

UserOp load_user_op(const OpSource& source, Sources& sources, size_t kernel_operands,
                    const std::string& kernel_meaning) {
  const FileKind kind = source.text.empty() ? file_kind(source.name) : FileKind::graph;
  if (kind == FileKind::not_a_file) {
    if (std::string name(plain_name(source.name)); is_builtin(name)) return {.builtin = std::move(name)};
    return {.definitions = {expression_definition(source.name)}};
  }
  if (kind != FileKind::graph) {
    return {.definitions = {kernel_definition(source.name, kernel_operands, kernel_meaning)}, .bare_kernel = true};
  }
  UserOp user{.definitions = parse_op_file(source.text.empty() ? sources.text(source.name)
                                                               : SourceFile{source.name, source.text})};
  if (user.definitions.empty()) fail(ErrorKind::input, "'{}' has no steps and defines no op", source.name);
  inherit_from_first_versions(user.definitions);
  return user;
}

}  // namespace sfpusim::language
