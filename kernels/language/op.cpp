#include "kernels/language/op.hpp"

#include <algorithm>
#include <filesystem>

#include "base/names.hpp"
#include "kernels/language/catalog.hpp"
#include "kernels/language/resolve/binding.hpp"
#include "kernels/language/resolve/graph_builder.hpp"
#include "kernels/language/resolve/graph_meaning.hpp"
#include "kernels/language/ttnn/op.hpp"

namespace sfpusim {
namespace {

using Programs = std::vector<std::shared_ptr<const Program>>;

/// Inside the domain of most functions, and wide enough for PCC to mean something.
constexpr std::string_view usual_input = "uniform:0.01:0.99";

/// The version that says what the operands are. All versions of an op agree on that.
Definition main_definition(const language::UserOp& user, const OpSettings& settings) {
  if (user.builtin.empty()) return user.definitions.back();
  const std::vector<const Definition*> versions = builtin_versions(user.builtin);
  if (versions.empty()) return language::definition_of(*find_function(user.builtin));
  const std::vector<const Definition*> order = language::by_preference(versions, settings.arch, settings.release);
  return order.empty() ? *versions[0] : *order[0];
}

/// The kernels of the op that ran before, on operands like this op's first.
Programs programs_before(const OpSource& source, const OpSettings& settings, const TensorType& like, Op& op) {
  if (settings.after.empty()) return {};
  const OpSource other{.name = settings.after, .sfpi = source.sfpi, .files = source.files};
  const OpSettings plain{.arch = settings.arch,
                         .release = settings.release,
                         .fp32_dest = settings.fp32_dest,
                         .approx = settings.approx,
                         .seed = settings.seed};
  const std::vector<TensorType> operands(op_signature(other, plain).operands.size(), like);
  Op before = resolve_op(other, plain, operands, like);
  op.bundle.merge(before.bundle);
  op.files.insert(op.files.end(), before.files.begin(), before.files.end());
  Programs programs;
  for (const Node& node : before.graph.nodes) {
    const auto* executable = std::get_if<Executable>(&node.action);
    if (executable == nullptr) continue;
    for (const LaunchStep& step : executable->launch().steps) {
      if (step.program) programs.push_back(step.program);
    }
  }
  if (programs.empty())
    fail(ErrorKind::usage, "'{}' runs no SFPU kernel, so it leaves no state behind", settings.after);
  return programs;
}

}  // namespace

bool names_op_file(const std::string& name) { return language::file_kind(name) != language::FileKind::not_a_file; }

bool names_sfpi_source(const std::string& name) {
  return language::kind_by_extension(name) == language::FileKind::sfpi;
}

OpSignature op_signature(const OpSource& source, const OpSettings& settings) {
  if (only_ttnn_may_know(source, settings)) return {true, {"x"}, {std::string(usual_input)}};
  Op unused;
  language::Sources sources(source, unused);
  const language::UserOp user = language::load_user_op(source, sources, 1, "");
  const Definition definition = main_definition(user, settings);
  OpSignature signature{user.bare_kernel, definition.operands, definition.inputs};
  signature.default_inputs.resize(definition.operands.size(),
                                  definition.inputs.empty() ? std::string(usual_input) : definition.inputs.back());
  return signature;
}

Op resolve_op(const OpSource& source, const OpSettings& settings, const std::vector<TensorType>& operands,
              const TensorType& drawn, const std::string& kernel_meaning) {
  Op op{.name = source.name, .graph = {settings.arch, operands}};
  if (source.text.empty() && names_op_file(source.name)) op.name = std::filesystem::path(source.name).filename();
  if (only_ttnn_may_know(source, settings)) {
    if (!kernel_meaning.empty())
      op.meaning = parse_golden(kernel_meaning, {.operands = {"x", "y", "z"}}, settings.params);
    return on_the_card(std::move(op), source, settings);
  }
  language::Sources sources(source, op);
  const language::UserOp user = language::load_user_op(source, sources, operands.size(), kernel_meaning);
  const TensorType& like = operands.empty() ? drawn : operands[0];
  Programs after = programs_before(source, settings, like, op);
  language::GraphBuilder(source, settings, user, like, std::move(after), sources, op).resolve();
  if (!op.random) op.meaning = language::graph_meaning(op);
  if (settings.release == ttnn_release && comes_from_ttnn(source, settings))
    return on_the_card(std::move(op), source, settings);
  return op;
}

Meaning parse_golden(const std::string& text, const OpSignature& signature,
                     const std::map<std::string, double>& params) {
  const std::vector<std::string>& operands = signature.operands;
  return compile_meaning(parse_expression(text, {"golden"}), [&](const Expr& expr) -> std::optional<Meaning> {
    if (expr.kind != Expr::Kind::name) return std::nullopt;
    size_t position = std::find(operands.begin(), operands.end(), expr.text) - operands.begin();
    if (position == operands.size() && expr.text.size() == 1) position = std::string_view("xyz").find(expr.text);
    if (position < operands.size()) return Meaning{.kind = Meaning::Kind::argument, .argument = position};
    const auto param = params.find(expr.text);
    return param != params.end() ? std::optional(Meaning{.constant = param->second}) : std::nullopt;
  });
}

}  // namespace sfpusim
