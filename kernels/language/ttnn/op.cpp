#include "kernels/language/ttnn/op.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "arch/board.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "kernels/language/catalog.hpp"
#include "kernels/sfpi/python.hpp"

namespace sfpusim {
namespace {

constexpr std::string_view card_note = "on the virtual card";

/// The board with that many cores, or else the chip.
std::string_view board_with(Arch arch, int cores) {
  for (const std::string_view board : {"n150", "n300", "p150"}) {
    if (parse_arch(board) == arch && board_cores(board) == cores) return board;
  }
  return name(arch);
}

bool is_plain_name(std::string_view text) {
  const auto in_name = [](char letter) { return std::isalnum(letter & 0xff) != 0 || letter == '_'; };
  return text != "x" && !text.empty() && std::ranges::all_of(plain_name(text), in_name);
}

bool lacks_kernel(std::string_view op) {
  const Function* function = find_function(plain_name(op));
  return function != nullptr && builtin_versions(std::string(function->name)).empty();
}

bool has_operand(const Expr& expr) {
  const bool named = expr.kind == Expr::Kind::name && (expr.text == "x" || expr.text == "y" || expr.text == "z");
  return named || std::ranges::any_of(expr.arguments, has_operand);
}

bool calls_stand_in(const Expr& expr) {
  return (expr.kind == Expr::Kind::call && lacks_kernel(expr.text) && has_operand(expr)) ||
         std::ranges::any_of(expr.arguments, calls_stand_in);
}

/// An option that ttnn's ops do not take, or nothing.
std::string_view library_option(const OpSettings& settings) {
  if (settings.arch == Arch::grayskull) return "--arch grayskull";
  if (settings.raw || !settings.after.empty()) return settings.raw ? "--raw" : "--after";
  if (settings.fp32_dest || settings.fidelity) return settings.fidelity ? "--fidelity" : "--fp32-dest";
  return {};
}

/// "ttnn 0.81.1" for a wheel, whose version is in the name of the folder beside it.
std::string ttnn_version() {
  std::error_code ignored;
  const std::filesystem::path packages = sfpi::installed_ttnn(language::ttnn_interpreter()).parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(packages, ignored)) {
    const std::string stem = entry.path().stem();
    if (stem.starts_with("ttnn-") && entry.path().extension() == ".dist-info") return "ttnn " + stem.substr(5);
  }
  return "ttnn";
}

class TtnnStep final : public Procedure {
 public:
  TtnnStep(Arch arch, std::string call, std::string request, TensorType type, bool pointwise)
      : arch_(arch),
        call_(std::move(call)),
        request_(std::move(request)),
        type_(std::move(type)),
        pointwise_(pointwise) {}

  [[nodiscard]] std::string description() const override { return call_ + " on the card"; }
  [[nodiscard]] bool pointwise() const override { return pointwise_; }
  [[nodiscard]] const std::string& request() const { return request_; }

  [[nodiscard]] language::CardCount last_count() const {
    const std::scoped_lock lock(mutex_);
    return count_;
  }

  [[nodiscard]] Tensor run(std::span<const Tensor* const> inputs, const RunOptions& options) const override {
    std::vector<Array> operands;
    for (const Tensor* input : inputs) operands.push_back(download(*input, options.host));
    const auto [values, count] = language::run_in_ttnn(board_with(arch_, options.cores), request_, operands, type_);
    {
      const std::scoped_lock lock(mutex_);
      count_ = count;
    }
    if (type_.dtype != DType::bfloat16) return upload(values, type_.dtype, options.layout, 0, options.host);
    // As float32, since a conversion to bfloat16 may change a NaN.
    Words words(values.words().begin(), values.words().end());
    Tensor result =
        upload({type_.shape, Element::float32, std::move(words)}, DType::float32, options.layout, 0, options.host);
    result.dtype = type_.dtype;
    return result;
  }

 private:
  Arch arch_;
  std::string call_;
  std::string request_;
  TensorType type_;
  bool pointwise_;
  mutable std::mutex mutex_;
  mutable language::CardCount count_;
};

const TtnnStep& step_of(const Op& op) {
  return dynamic_cast<const TtnnStep&>(*std::get<std::shared_ptr<const Procedure>>(op.graph.nodes.at(0).action));
}

/// The op as an expression over these names, in which each parameter is a keyword or a name.
std::string ttnn_call(const Op& op, const OpSource& source, const OpSettings& settings,
                      std::vector<std::string> names) {
  if (!is_plain_name(source.name)) return source.name;
  for (const auto& [param, value] : settings.params) names.push_back(fmt::format("{0}={0}", param));
  if (op.random && !settings.params.contains("seed")) names.push_back(fmt::format("seed={}", settings.seed));
  if (settings.approx) names.emplace_back("fast_and_approximate_mode=true");
  return fmt::format("{}({})", plain_name(source.name), join(names));
}

}  // namespace

bool comes_from_ttnn(const OpSource& source, const OpSettings& settings) {
  if (settings.release != ttnn_release && settings.release != Release{}) return false;
  if (!source.text.empty() || names_op_file(source.name)) return false;
  if (settings.release == ttnn_release) return true;
  const bool stand_in = is_plain_name(source.name) ? lacks_kernel(source.name)
                                                   : calls_stand_in(parse_expression(source.name, {"expression"}));
  const char* kept = std::getenv("SFPUSIM_STAND_INS");
  return stand_in && (kept == nullptr || *kept == '\0') && library_option(settings).empty() &&
         !sfpi::python_entry_script().empty() && !sfpi::installed_ttnn().empty();
}

bool only_ttnn_may_know(const OpSource& source, const OpSettings& settings) {
  const std::string op(plain_name(source.name));
  return settings.release == ttnn_release && is_plain_name(source.name) && comes_from_ttnn(source, settings) &&
         find_function(op) == nullptr && builtin_versions(op).empty();
}

Op on_the_card(Op op, const OpSource& source, const OpSettings& settings) {
  if (const std::string_view option = library_option(settings); !option.empty()) {
    fail(ErrorKind::unsupported, "{} does not go with --release ttnn", option);
  }
  if (settings.approx && !is_plain_name(source.name)) {
    fail(ErrorKind::unsupported, "with --release ttnn, --approx needs one op, and not an expression");
  }
  const std::vector<TensorType>& inputs = op.graph.inputs;
  const TensorType type = type_of(op.graph, op.graph.output);
  std::vector<std::string> names;
  std::vector<ValueId> ids;
  for (ValueId id = 0; id < inputs.size(); ++id) {
    names.push_back(id < 3 ? std::string(1, "xyz"[id]) : fmt::format("x{}", id));
    ids.push_back(id);
  }
  std::string call = ttnn_call(op, source, settings, names);
  std::ranges::replace_if(
      call, [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  const bool pointwise = op.meaning && is_elementwise(*op.meaning) && !is_block_float(type.dtype) &&
                         std::ranges::all_of(inputs, [&](const TensorType& each) {
                           return each.shape == type.shape && !is_block_float(each.dtype);
                         });
  // A single row would be padded to 32.
  const bool folded = pointwise && type.shape.size() == 1 && type.shape[0] % tile_size == 0;
  const auto described = [&](const TensorType& each) {
    return fmt::format("{} {}", name(each.dtype), to_string(folded ? Shape{each.shape[0] / 32, 32} : each.shape));
  };
  std::vector<std::string> fields{call, "result " + described(type)};
  for (const ValueId id : ids) fields.push_back(names[id] + " " + described(inputs[id]));
  for (const auto& [param, value] : settings.params) fields.push_back(fmt::format("{} {}", param, value));

  const std::string version = ttnn_version();
  auto step = std::make_shared<const TtnnStep>(settings.arch, version + "'s " + call, join(fields, "\t") + "\n", type,
                                               pointwise);
  op.graph.nodes = {Node{op.name, ids, type, std::move(step)}};
  op.graph.output = inputs.size();
  if (op.law && std::ranges::any_of(op.law->inputs, [&](ValueId id) { return id >= inputs.size(); })) op.law.reset();
  if (op.law) op.law->output = op.graph.output;
  op.nodes = {NodeInfo{NodeInfo::Role::procedure, op.name, call, op.meaning}};
  op.composites.clear();
  op.provenance = {{op.name, version, std::string(card_note)}};
  op.releases.clear();
  op.sources.clear();
  op.uses_approx = false;
  op.params.insert(settings.params.begin(), settings.params.end());
  return op;
}

int cores_on_card(Arch arch, int asked) {
  if (board_with(arch, asked) != name(arch)) return asked;
  return arch == Arch::wormhole ? 8 * 9 : 13 * 10;
}

bool ran_on_card(const std::vector<Provenance>& provenance) {
  return provenance.size() == 1 && provenance[0].note == card_note;
}

language::CardCount last_card_count(const Op& op) { return step_of(op).last_count(); }

std::string ttnn_request(const Op& op) { return step_of(op).request(); }

}  // namespace sfpusim
