// From the lines of a `launch` block to a node.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "arch/literal.hpp"
#include "base/error.hpp"
#include "kernels/language/resolve/graph_builder.hpp"

namespace sfpusim::language {
namespace {

/// From when ttnn's copy into a 16-bit Dst is known to keep -0 and denormals. Before its second date, a version in the
/// library says for itself whether it was checked to see them.
constexpr Release ttnn_keeps_denormals{202609};
constexpr Release library_keeps_denormals{202612};

/// The number in "d0", "d1" and so on.
std::optional<int> dst_tile(std::string_view name) {
  int tile = 0;
  if (!name.starts_with('d')) return std::nullopt;
  const auto [end, error] = std::from_chars(name.data() + 1, name.data() + name.size(), tile);
  return error == std::errc() && end == name.data() + name.size() && tile >= 0 ? std::optional(tile) : std::nullopt;
}

int require_tile(const Expr& expr) {
  const std::optional<int> tile = expr.kind == Expr::Kind::name ? dst_tile(expr.text) : std::nullopt;
  if (!tile) fail_at(expr.where, "expected a Dst tile, such as d0");
  return *tile;
}

CoreArguments core_arguments(std::vector<Expr> formulas, Symbols symbols) {
  return [formulas = std::move(formulas), symbols = std::move(symbols)](uint32_t core, uint32_t first_tile) {
    const Lookup lookup = [&](const Expr& expr) -> std::optional<double> {
      if (expr.kind != Expr::Kind::name) return std::nullopt;
      if (expr.text == "core" || expr.text == "first_tile") return expr.text == "core" ? core : first_tile;
      const auto found = symbols.find(expr.text);
      return found != symbols.end() ? std::optional(found->second) : std::nullopt;
    };
    std::vector<uint32_t> words;
    for (const Expr& formula : formulas) {
      const double value = evaluate_scalar(formula, lookup);
      if (!(std::abs(value) < 0x1p63)) fail_at(formula.where, "this argument does not fit in a word");
      words.push_back(static_cast<uint32_t>(static_cast<int64_t>(value)));
    }
    return words;
  };
}

Expr without_rounding(Expr expr) {
  for (Expr& argument : expr.arguments) argument = without_rounding(std::move(argument));
  if (expr.kind != Expr::Kind::call || expr.text != "to_bfloat16" || expr.arguments.size() != 1) return expr;
  return expr.arguments[0];
}

}  // namespace

class LaunchBuilder {
 public:
  LaunchBuilder(GraphBuilder& resolver, Frame& frame)
      : resolver_(resolver), frame_(frame), graph_(resolver.op_.graph) {}

  Value build(const Statement& block) {
    const bool only_step = resolver_.op_.nodes.size() == frame_.first_node;
    if (only_step) inputs_ = tensor_operands(frame_);
    run(block.body);
    if (launch_.steps.empty()) fail_at(block.where, "this launch has no steps");
    if (!may_be_written(launch_.packed_tile)) {
      fail_at(
          block.where,
          fmt::format("this launch packs d{}, which none of its steps writes; name the result's tile, as in 'pack d{}'",
                      launch_.packed_tile, launch_.steps.back().dst));
    }
    const bool drawn = std::all_of(inputs_.begin(), inputs_.end(), [&](ValueId id) { return scalars_.contains(id); });
    const TensorType type{resolver_.shape_of(drawn ? tensor_operands(frame_) : inputs_), output_dtype(frame_)};
    configure();
    if (in_library(frame_)) require_like_operands();
    // Kernels come last, so that they see every `set` line.
    for (auto& [step, request] : kernels_) launch_.steps[step].program = program(request);
    launch_.keep_denormals = keep_denormals_.value_or(copy_keeps_denormals());
    note_used_params();

    std::optional<Meaning> meaning = resolver_.meaning(frame_, [&](const std::string& name, const Value& value) {
      if (is_tensor(value)) return position_of(value.id);
      const auto found =
          std::find_if(scalars_.begin(), scalars_.end(), [&](const auto& s) { return s.second == name; });
      return found != scalars_.end() ? position_of(found->first) : std::nullopt;
    });
    frame_.launch_has_meaning = meaning.has_value() && only_step;
    if (!frame_.launch_has_meaning) meaning = tiles_[launch_.packed_tile];
    const std::string& name = frame_.definition->name.empty() ? resolver_.op_.name : frame_.definition->name;
    const std::string site = only_step ? (frame_.site.empty() ? name : frame_.site) : next_site(frame_, "launch");
    NodeInfo info{NodeInfo::Role::launch, name, frame_.call, std::move(meaning), unrounded_launch()};
    return tensor_value(resolver_.add_node({site, inputs_, type, Executable(std::move(launch_))}, std::move(info)));
  }

 private:
  void run(const std::vector<Statement>& block) {
    for (const Statement& line : block) {
      const Expr& first = line.values[0];
      switch (line.kind) {
        case Statement::Kind::assign: assign(line); break;
        case Statement::Kind::branch: run(resolver_.number(first, frame_) != 0 ? line.body : line.otherwise); break;
        case Statement::Kind::sfpu: kernel(line); break;
        case Statement::Kind::pack: launch_.packed_tile = require_tile(first); break;
        case Statement::Kind::set: set(line); break;
        case Statement::Kind::argument: arguments_.push_back(first); break;
        default: resolver_.run_remark(line, frame_);
      }
    }
  }

  /// A kernel reaches its own tile and those that follow.
  [[nodiscard]] bool may_be_written(int tile) const {
    return std::ranges::any_of(launch_.steps, [&](const LaunchStep& step) {
      return step.dst == tile || (step.kind == LaunchStep::Kind::sfpu && step.dst < tile);
    });
  }

  [[nodiscard]] std::optional<size_t> position_of(ValueId id) const {
    const auto found = std::find(inputs_.begin(), inputs_.end(), id);
    return found != inputs_.end() ? std::optional<size_t>(found - inputs_.begin()) : std::nullopt;
  }

  FpuOperand source(const Expr& expr) {
    const bool named = expr.kind == Expr::Kind::name;
    if (const std::optional<int> tile = named ? dst_tile(expr.text) : std::nullopt)
      return {FpuOperand::Kind::dst, *tile};
    const Value value = named ? resolver_.evaluate(expr, frame_) : number_value(plain_number(expr));
    const ValueId id = is_tensor(value) ? value.id : resolver_.scalar(resolver_.number(expr, frame_), frame_);
    if (!is_tensor(value)) scalars_[id] = named && frame_.arguments.contains(expr.text) ? expr.text : "";
    const size_t position = position_of(id).value_or(inputs_.size());
    if (position == inputs_.size()) inputs_.push_back(id);
    return {FpuOperand::Kind::input, static_cast<int>(position)};
  }

  double plain_number(const Expr& expr) {
    const Value value = resolver_.evaluate(expr, frame_);
    if (is_tensor(value)) fail_at(expr.where, "a line of a launch is one step: a copy, +, - or *, or a kernel");
    return resolver_.number(expr, frame_);
  }

  /// Notes what the number would be without `to_bfloat16`, for an explanation to try.
  double named_number(const std::string& name, const Expr& expr) {
    const double value = plain_number(expr);
    Frame exact = frame_;
    for (const UnroundedLaunch::Number& number : rounded_) exact.names[number.name] = number_value(number.exact);
    const double unrounded = resolver_.number(without_rounding(expr), exact);
    std::erase_if(rounded_, [&](const UnroundedLaunch::Number& number) { return number.name == name; });
    if (std::islessgreater(unrounded, value)) rounded_.push_back({name, unrounded, value});
    return value;
  }

  /// Only assembly is built again, since that costs no compile.
  std::shared_ptr<const UnroundedLaunch> unrounded_launch() {
    if (rounded_.empty()) return nullptr;
    UnroundedLaunch other{launch_, rounded_};
    for (auto [step, request] : kernels_) {
      if (kind_by_extension(request.path) == FileKind::sfpi) continue;
      for (const auto& [name, exact, rounded] : rounded_) {
        const auto symbol = request.symbols.find(name);
        if (symbol != request.symbols.end() && symbol->second == rounded) symbol->second = exact;
      }
      try {
        other.launch.steps[step].program = program(request);
      } catch (const Error&) {
        return nullptr;  // The kernel takes only the rounded number.
      }
    }
    return std::make_shared<const UnroundedLaunch>(std::move(other));
  }

  std::optional<Meaning> meaning_of(FpuOperand source) {
    if (source.kind == FpuOperand::Kind::dst) return tiles_[source.index];
    return Meaning{.kind = Meaning::Kind::argument, .argument = static_cast<size_t>(source.index)};
  }

  void assign(const Statement& line) {
    static const std::map<std::string, LaunchStep::Kind> fpu{
        {"+", LaunchStep::Kind::add}, {"-", LaunchStep::Kind::sub}, {"*", LaunchStep::Kind::mul}};
    const Expr& value = line.values[0];
    const std::optional<int> tile = dst_tile(line.name);
    if (!tile) {
      frame_.names[line.name] = number_value(named_number(line.name, value));
      return;
    }
    LaunchStep step{.dst = *tile};
    std::optional<Meaning> meaning;
    if (value.kind == Expr::Kind::operation && value.arguments.size() == 2 && fpu.contains(value.text)) {
      step.kind = fpu.at(value.text);
      step.a = source(value.arguments[0]);
      step.b = source(value.arguments[1]);
      const std::optional<Meaning> a = meaning_of(step.a);
      const std::optional<Meaning> b = meaning_of(step.b);
      // A tile that is squared again and again doubles its meaning each time.
      if (a && b && launch_.steps.size() < 16) {
        meaning = {
            .kind = Meaning::Kind::function, .function = find_function(operator_function(value)), .operands = {*a, *b}};
      }
    } else {
      const bool via_src = value.kind == Expr::Kind::call && value.text == "via_src" && value.arguments.size() == 1;
      step.kind = via_src ? LaunchStep::Kind::copy_via_src : LaunchStep::Kind::copy;
      step.a = source(via_src ? value.arguments[0] : value);
      meaning = meaning_of(step.a);
    }
    tiles_[*tile] = std::move(meaning);
    launch_.steps.push_back(step);
  }

  void kernel(const Statement& line) {
    KernelRequest request{.path = Sources::locate(line.values[1].text, line.where.file),
                          .sfpi = resolver_.source_.sfpi};
    for (const Expr& option : std::span(line.values).subspan(2)) {
      if (option.keyword.empty()) fail_at(option.where, "expected NAME=VALUE");
      if (option.keyword == "init" || option.keyword == "call") {
        if (option.kind != Expr::Kind::string) fail_at(option.where, "expected C++ in quotation marks");
        (option.keyword == "init" ? request.sfpi.init : request.sfpi.call) = option.text;
        continue;
      }
      const double value = named_number(option.keyword, option);
      request.symbols[option.keyword] = value;
      request.sfpi.defines.push_back(fmt::format("{}={}", option.keyword, number_text(value)));
    }
    request.symbols.merge(numbers());
    kernels_.emplace_back(launch_.steps.size(), std::move(request));
    launch_.steps.push_back({.kind = LaunchStep::Kind::sfpu, .dst = require_tile(line.values[0])});
    tiles_.clear();
  }

  /// The user's parameters are symbols of assembly and of `argument` lines. Compiled kernels see none of them.
  void note_used_params() {
    if (!frame_.definition->name.empty()) return;
    for (const Expr& argument : arguments_) collect_names(argument, resolver_.used_params_);
    for (const auto& param : resolver_.settings_.params) {
      const auto reads = [&](const SourceFile& source) {
        const FileKind kind = kind_by_extension(source.name);
        const bool assembly = kind == FileKind::assembly || kind == FileKind::not_a_file;
        return assembly && mentions_word(source.text, param.first);
      };
      if (std::ranges::any_of(resolver_.op_.sources, reads)) resolver_.used_params_.insert(param.first);
    }
  }

  /// A library kernel loads all its operands in one way, and an integer's bits mean nothing as another dtype.
  void require_like_operands() const {
    std::optional<DType> first;
    for (const LaunchStep& step : launch_.steps) {
      if (step.kind != LaunchStep::Kind::copy || step.a.kind != FpuOperand::Kind::input) continue;
      const DType dtype = launch_.inputs[step.a.index];
      if (!first) first = dtype;
      if (dtype == *first || !(is_integer(dtype) || is_integer(*first))) continue;
      fail(ErrorKind::unsupported, "{}: cannot mix {} and {} operands; typecast one of them", frame_.definition->name,
           name(*first), name(dtype));
    }
  }

  void set(const Statement& line) {
    const double value = plain_number(line.values[0]);
    Config& config = frame_.config;
    if (line.name == "output_dtype") {
      config.output_dtype = dtype_from(value, line.values[0].where);
    } else if (line.name == "fp32_dest") {
      config.fp32_dest = value != 0;
    } else if (line.name == "fidelity") {
      launch_.fidelity = fidelity_from(value, line.values[0].where);
    } else if (line.name == "keep_denormals") {
      keep_denormals_ = value != 0;
    } else if (line.name == "precise_pack") {
      launch_.precise_pack = value != 0;
    } else {
      fail_at(line.where, "a launch can set output_dtype, fp32_dest, fidelity, keep_denormals or precise_pack");
    }
  }

  [[nodiscard]] Symbols numbers() const {
    Symbols symbols;
    for (const auto& [name, value] : frame_.names) {
      if (value.kind == Value::Kind::number) symbols[name] = value.number;
    }
    return symbols;
  }

  [[nodiscard]] Symbols with_settings(Symbols symbols) const {
    symbols.merge(setting_symbols(frame_, resolver_.settings_, graph_));
    return symbols;
  }

  void configure() {
    launch_.arch = resolver_.settings_.arch;
    for (const ValueId input : inputs_) launch_.inputs.push_back(type_of(graph_, input).dtype);
    launch_.output = output_dtype(frame_);
    launch_.fp32_dest = fp32_dest(frame_, graph_);
    launch_.fidelity = frame_.config.fidelity.value_or(launch_.fidelity);
    launch_.raw = resolver_.settings_.raw;
    launch_.after = resolver_.after_;
    if (!arguments_.empty()) launch_.core_arguments = core_arguments(arguments_, with_settings(numbers()));
  }

  std::shared_ptr<const Program> program(KernelRequest request) {
    request.symbols = with_settings(std::move(request.symbols));
    request.target = {launch_.arch, launch_.fp32_dest, frame_.config.approx,
                      launch_.inputs.empty() ? launch_.output : launch_.inputs[0]};
    return resolver_.sources_.program(request, launch_.arch);
  }

  /// Today's ttnn copies -0 and denormals into a 16-bit Dst. A kernel that needs older headers gets their copy.
  [[nodiscard]] bool copy_keeps_denormals() const {
    const Release since = in_library(frame_) ? library_keeps_denormals : ttnn_keeps_denormals;
    return resolver_.settings_.release >= since && launch_.arch != Arch::grayskull &&
           std::ranges::none_of(kernels_, [&](const auto& kernel) {
             return resolver_.sources_.needs_old_headers(kernel.second, launch_.arch);
           });
  }

  GraphBuilder& resolver_;
  Frame& frame_;
  const Graph& graph_;
  Launch launch_;
  std::optional<bool> keep_denormals_;  ///< If a `set` line says.
  std::vector<ValueId> inputs_;
  std::map<ValueId, std::string> scalars_;       ///< With the argument that each was made from, if any.
  std::map<int, std::optional<Meaning>> tiles_;  ///< What the copies and FPU steps alone say each tile holds.
  std::vector<std::pair<size_t, KernelRequest>> kernels_;
  std::vector<Expr> arguments_;
  std::vector<UnroundedLaunch::Number> rounded_;
};

Value build_launch(GraphBuilder& resolver, Frame& frame, const Statement& launch) {
  return LaunchBuilder(resolver, frame).build(launch);
}

}  // namespace sfpusim::language
