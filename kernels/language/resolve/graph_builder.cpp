// The resolver's calls: choosing a version, running its lines, and recording what it means.
#include "kernels/language/resolve/graph_builder.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "kernels/language/catalog.hpp"
#include "kernels/language/resolve/binding.hpp"
#include "kernels/language/resolve/host_steps.hpp"

namespace sfpusim::language {
namespace {

constexpr size_t deepest_call = 64;
constexpr size_t most_levels = 600;
constexpr size_t most_nodes = 10'000;
constexpr size_t most_calls = 10 * most_nodes;

template <class List, class Item>
bool contains(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

std::string display_name(const Frame& frame, const Op& op) {
  return frame.definition->name.empty() ? op.name : frame.definition->name;
}

/// The packer converts only between floats, and of the library's kernels only typecast's do.
bool needs_typecast(const Frame& frame) {
  return in_library(frame) && frame.definition->name != "typecast" && output_dtype(frame) != frame.dtype &&
         (is_integer(output_dtype(frame)) || is_integer(frame.dtype));
}

bool works_on_bits(const Function& function) {
  return function.name.starts_with("bitwise_") || function.name.ends_with("_shift");
}

/// A replacement that never runs must not pass for a tested one.
void note_unused_replacements(const UserOp& user, Op& op) {
  for (const Definition& own : user.definitions) {
    if (builtin_versions(own.name).empty() || std::ranges::count(op.provenance, own.name, &Provenance::op) > 0)
      continue;
    op.provenance.push_back({own.name, "",
                             "this definition did not run, since no step calls it. A fused kernel calls no other op: "
                             "try an earlier --release"});
  }
}

}  // namespace

Nesting::Nesting(size_t& levels, const TextPos& where) : levels_(levels) {
  if (levels_ == most_levels)
    fail_at(where, fmt::format("calls, blocks and expressions are nested more than {} deep", most_levels));
  ++levels_;
}

GraphBuilder::GraphBuilder(const OpSource& source, const OpSettings& settings, const UserOp& user, TensorType drawn,
                           std::vector<std::shared_ptr<const Program>> after, Sources& sources, Op& op)
    : source_(source),
      settings_(settings),
      user_(user),
      drawn_(std::move(drawn)),
      after_(std::move(after)),
      sources_(sources),
      op_(op) {}

ValueId GraphBuilder::add_node(Node node, NodeInfo info) {
  if (op_.nodes.size() == most_nodes) fail(ErrorKind::input, "the graph has more than {} steps", most_nodes);
  op_.graph.nodes.push_back(std::move(node));
  op_.nodes.push_back(std::move(info));
  return op_.graph.inputs.size() + op_.nodes.size() - 1;
}

ValueId GraphBuilder::scalar(double value, Frame& frame) {
  const DType dtype = is_block_float(frame.dtype) ? DType::bfloat16 : frame.dtype;
  return add_node({next_site(frame, "scalar"), {}, {{}, dtype}, make_scalar(value, dtype, settings_.release)},
                  {NodeInfo::Role::scalar, "scalar", number_text(value), Meaning{.constant = value}});
}

Shape GraphBuilder::shape_of(const std::vector<ValueId>& inputs) const {
  Shape shape = inputs.empty() ? drawn_.shape : Shape{};
  for (const ValueId input : inputs) shape = broadcast_shapes(shape, type_of(op_.graph, input).shape);
  return shape;
}

std::vector<const Definition*> GraphBuilder::versions(const std::string& name) const {
  const std::vector<const Definition*> own = versions_named(user_.definitions, name);
  const bool inside =
      std::any_of(own.begin(), own.end(), [&](const auto* version) { return contains(active_, version); });
  return own.empty() || inside ? builtin_versions(name) : own;
}

Frame GraphBuilder::open_frame(const Definition& definition, const Call& call, const Frame& caller, Config config) {
  Frame frame{.definition = &definition, .call = call.text, .dtype = caller.dtype};
  frame.arguments = bind_arguments(definition, call, config);
  frame.config = config;
  frame.means = definition.means ? &*definition.means : nullptr;
  if (const std::vector<ValueId> tensors = tensor_operands(frame); !tensors.empty()) {
    frame.dtype = type_of(op_.graph, tensors[0]).dtype;
  } else {
    frame.dtype = output_dtype(frame);
  }
  frame.names = frame.arguments;
  for (const auto& [name, fallback] : definition.params) {
    if (frame.names.contains(name)) continue;
    // --param reaches the ops that the user's own expression calls.
    const auto given = caller.definition->name.empty() ? settings_.params.find(name) : settings_.params.end();
    if (given != settings_.params.end()) {
      used_params_.insert(name);
      frame.names[name] = number_value(given->second);
    } else if (fallback) {
      frame.names[name] = evaluate(*fallback, frame);
    } else {
      fail_call(call,
                fmt::format("{0} needs a value for '{1}', as in --param {1}=VALUE", signature_text(definition), name));
    }
  }
  frame.arguments = frame.names;
  return frame;
}

std::optional<Frame> GraphBuilder::choose_version(const std::vector<const Definition*>& versions, const Call& call,
                                                  const Frame& caller, const Config& config) {
  std::optional<Frame> chosen;
  for (const Definition* version : by_preference(versions, settings_.arch, settings_.release)) {
    if (const std::optional<Release> date = version->release; date && !contains(op_.releases, *date)) {
      op_.releases.push_back(*date);
    }
    if (chosen) continue;
    Frame frame = open_frame(*version, call, caller, config);
    if (const std::optional<Expr>& when = version->when; !when || number(*when, frame) != 0) chosen = std::move(frame);
  }
  return chosen;
}

Value GraphBuilder::call(Call call, Frame& caller, std::optional<DType> output_dtype) {
  if (depth_ == deepest_call || ++calls_ > most_calls) {
    fail_call(call, fmt::format("ops call each other too deeply or too often; does '{}' call itself?", call.name));
  }
  ++depth_;
  Value result = dispatch(std::move(call), caller, output_dtype);
  --depth_;
  return result;
}

Value GraphBuilder::dispatch(Call call, Frame& caller, std::optional<DType> output_dtype) {
  Config config = caller.config;
  config.output_dtype = output_dtype;
  const std::vector<const Definition*> known = versions(call.name);
  if (std::optional<Frame> frame = choose_version(known, call, caller, config)) {
    if (needs_typecast(*frame)) {
      const std::optional<DType> wanted = frame->config.output_dtype;
      std::erase_if(call.arguments,
                    [](const Argument& a) { return a.keyword == "dtype" || a.keyword == "output_dtype"; });
      return typecast(this->call(std::move(call), caller, {}), caller, wanted);
    }
    frame->site = next_site(caller, frame->definition->name);
    return run_definition(*frame);
  }
  for (const Builtin& candidate : all_builtins()) {
    if (candidate.name == call.name) return builtin(candidate, call, caller, config);
  }
  const Function* function = find_function(call.name);
  if (known.empty() && function == nullptr) {
    if (!versions_named(user_.definitions, call.name).empty()) {
      fail_call(call, fmt::format("'{}' calls itself", call.name));
    }
    std::vector<std::string> names = callable_names();
    for (const Definition& own : user_.definitions) names.push_back(own.name);
    fail_call(call, unknown_op_text(call.name, names));
  }
  // Asked for by name, an op that has kernels elsewhere is missing here; a stand-in would hide that.
  if (function == nullptr || (!known.empty() && active_.empty())) {
    const bool on_chip = !by_preference(known, settings_.arch, settings_.release).empty();
    fail(ErrorKind::unsupported, "'{}' has no version for {}{}", call.name, name(settings_.arch),
         on_chip ? fmt::format(" with these settings ({})", name(caller.dtype)) : "");
  }
  const Definition exact = definition_of(*function);
  Frame frame = open_frame(exact, call, caller, config);
  frame.site = next_site(caller, exact.name);
  if (works_on_bits(*function) && !is_integer(frame.dtype)) {
    fail(ErrorKind::unsupported, "{} needs an integer dtype, not {}{}", exact.name, name(frame.dtype),
         exact.name == "bitwise_xor" ? "; for a power, write ** and not ^" : "");
  }
  describe(frame);
  return stand_in(frame, {shape_of(tensor_operands(frame)), language::output_dtype(frame)});
}

Value GraphBuilder::typecast(Value value, Frame& caller, std::optional<DType> dtype) {
  return call({"typecast", {{"", value}}, "typecast"}, caller, dtype);
}

std::optional<Meaning> GraphBuilder::operand_meaning(Frame& frame) {
  const std::vector<ValueId> inputs = tensor_operands(frame);
  return meaning(frame, [&](const std::string& /*name*/, const Value& value) -> std::optional<size_t> {
    if (!is_tensor(value) || !contains(inputs, value.id)) return std::nullopt;
    return std::find(inputs.begin(), inputs.end(), value.id) - inputs.begin();
  });
}

Value GraphBuilder::stand_in(Frame& frame, TensorType type) {
  const std::string name = display_name(frame, op_);
  const std::optional<Meaning> exact = operand_meaning(frame);
  if (!exact) fail(ErrorKind::unsupported, "'{}' declares no meaning, so it has no correctly rounded stand-in", name);
  const Provenance label{name, "", std::string(stand_in_note)};
  if (!contains(op_.provenance, label)) op_.provenance.push_back(label);
  std::shared_ptr<const Procedure> procedure = make_stand_in(*exact, type);
  return tensor_value(
      add_node({frame.site.empty() ? name : frame.site, tensor_operands(frame), std::move(type), procedure},
               {NodeInfo::Role::stand_in, name, frame.call, exact}));
}

Value GraphBuilder::builtin(const Builtin& builtin, const Call& call, Frame& caller, const Config& config) {
  OpSettings settings = settings_;
  settings.output_dtype = config.output_dtype;
  settings.fp32_dest = config.fp32_dest;
  settings.fidelity = config.fidelity;
  BuiltinCall request{settings};
  std::vector<ValueId> inputs;
  for (const auto& [keyword, value, where] : call.arguments) {
    if (is_tensor(value)) {
      inputs.push_back(value.id);
      request.operands.push_back(type_of(op_.graph, value.id));
    } else if (keyword.empty()) {
      fail_call(call, fmt::format("'{}' takes its parameters by keyword", call.name));
    } else if (value.kind == Value::Kind::number) {
      request.params[keyword] = value.number;
    }
  }
  if (inputs.size() != builtin.operands) {
    fail_call(call, fmt::format("'{}' takes {} tensors, not {}", call.name, builtin.operands, inputs.size()));
  }
  BuiltinNode made = builtin.make(request);
  const std::string site = next_site(caller, call.name);
  const bool rounded = contains(settings_.rounded, call.name) || contains(settings_.rounded, site);
  if (rounded) {
    made.procedure = make_stand_in(made.meaning, made.type);
    op_.provenance.push_back({call.name, "", std::string(stand_in_note)});
  }
  const NodeInfo::Role role = rounded ? NodeInfo::Role::stand_in : NodeInfo::Role::procedure;
  return tensor_value(add_node({site, std::move(inputs), made.type, made.procedure},
                               {role, call.name, call.text, std::move(made.meaning)}));
}

void GraphBuilder::note(const Frame& frame, const std::string& text) {
  const std::optional<Release>& release = frame.definition->release;
  const Provenance plain{display_name(frame, op_), release ? to_string(*release) : "", ""};
  const auto found = std::find_if(op_.provenance.begin(), op_.provenance.end(), [&](const Provenance& entry) {
    return entry.op == plain.op && entry.release == plain.release;
  });
  Provenance& entry = found != op_.provenance.end() ? *found : op_.provenance.emplace_back(plain);
  if (entry.note.find(text) == std::string::npos) entry.note += (entry.note.empty() ? "" : "; ") + text;
}

/// What the op as a whole takes from one of its definitions.
void GraphBuilder::describe(Frame& frame) {
  const Definition& definition = *frame.definition;
  op_.random = op_.random || definition.random;
  if (definition.pad && op_.nodes.empty()) op_.pad = number(*definition.pad, frame);
  if (!active_.empty()) return;
  if (!definition.name.empty()) op_.name = definition.name;
  for (const Parameter& param : definition.params) {
    const Value& value = frame.arguments.at(param.name);
    if (value.kind == Value::Kind::number) op_.params[param.name] = value.number;
  }
}

void GraphBuilder::record_law(const Expr& law, Frame frame, ValueId result) {
  if (law.kind != Expr::Kind::call || law.arguments.size() != 2 || (law.text != "uniform" && law.text != "mask")) {
    fail_at(law.where, "expected uniform(LOW, HIGH) or mask(PROBABILITY, VALUE)");
  }
  const Distribution::Kind kind = law.text == "uniform" ? Distribution::Kind::uniform : Distribution::Kind::mask;
  const auto argument = [&](const Expr& expr) {
    frame.means = &expr;
    const std::optional<Meaning> found = operand_meaning(frame);
    if (found && (kind == Distribution::Kind::mask || found->kind == Meaning::Kind::constant)) return *found;
    fail_at(expr.where,
            kind == Distribution::Kind::mask ? "expected operands and numbers, not steps" : "expected a number");
  };
  op_.law = {kind, argument(law.arguments[0]), argument(law.arguments[1]), tensor_operands(frame), result};
}

Value GraphBuilder::run_definition(Frame& frame) {
  const Definition& definition = *frame.definition;
  describe(frame);
  const std::vector<Provenance> provenance_before = op_.provenance;
  const size_t composites_before = op_.composites.size();
  frame.first_node = op_.nodes.size();
  if (!definition.name.empty()) note(frame, version_note(definition, settings_));
  sources_.note_used({definition.where.file, definition.text});

  active_.push_back(&definition);
  const std::optional<Value> result = run_block(definition.body, frame);
  active_.pop_back();
  const std::string name = display_name(frame, op_);
  if (!result) fail_at(definition.where, fmt::format("'{}' ends without a return or a launch", name));
  const size_t first_value = op_.graph.inputs.size() + frame.first_node;
  if (!is_tensor(*result) || result->id < first_value) return *result;
  if (definition.law) record_law(*definition.law, frame, result->id);

  if (contains(settings_.rounded, name) || contains(settings_.rounded, frame.site)) {
    TensorType type = type_of(op_.graph, result->id);
    op_.graph.nodes.resize(frame.first_node);
    op_.nodes.resize(frame.first_node);
    op_.composites.resize(composites_before);
    op_.provenance = provenance_before;
    return stand_in(frame, std::move(type));
  }

  if (std::optional<Meaning> exact = frame.launch_has_meaning ? std::nullopt : operand_meaning(frame)) {
    op_.composites.push_back({frame.site.empty() ? name : frame.site, name, frame.first_node, op_.nodes.size(),
                              tensor_operands(frame), result->id, *std::move(exact), definition.whole});
  }
  return *result;
}

void GraphBuilder::run_remark(const Statement& statement, Frame& frame) {
  const std::string& text = statement.values.back().text;
  switch (statement.kind) {
    case Statement::Kind::means: frame.means = statement.values.data(); return;
    case Statement::Kind::note: return note(frame, text);
    case Statement::Kind::unsupported: fail(ErrorKind::unsupported, "{}: {}", display_name(frame, op_), text);
    default:
      if (number(statement.values[0], frame) == 0) fail(ErrorKind::usage, "{}: {}", display_name(frame, op_), text);
  }
}

std::optional<Value> GraphBuilder::run_block(const std::vector<Statement>& block, Frame& frame) {
  const Nesting nesting(levels_, frame.definition->where);
  for (const Statement& statement : block) {
    switch (statement.kind) {
      case Statement::Kind::assign: {
        const Value value = evaluate(statement.values[0], frame);
        frame.names[statement.name] = value;
        break;
      }
      case Statement::Kind::result: return evaluate(statement.values[0], frame, frame.config.output_dtype);
      case Statement::Kind::launch: return build_launch(*this, frame, statement);
      case Statement::Kind::branch: {
        const bool holds = number(statement.values[0], frame) != 0;
        if (std::optional<Value> result = run_block(holds ? statement.body : statement.otherwise, frame)) return result;
        break;
      }
      default: run_remark(statement, frame);
    }
  }
  return std::nullopt;
}

void GraphBuilder::resolve() {
  const Definition nameless;
  Frame top{.definition = &nameless,
            .config = {settings_.fp32_dest, settings_.fidelity, settings_.approx, settings_.output_dtype},
            .dtype = op_.graph.inputs.empty() ? drawn_.dtype : op_.graph.inputs[0].dtype};
  Call first{.name = user_.builtin.empty() ? user_.definitions.back().name : user_.builtin, .text = op_.name};
  for (ValueId id = 0; id < op_.graph.inputs.size(); ++id) first.arguments.push_back({"", tensor_value(id)});

  Value result;
  if (first.name.empty()) {
    Frame frame = open_frame(user_.definitions.back(), first, top, top.config);
    for (const auto& [name, value] : settings_.params) frame.names.emplace(name, number_value(value));
    result = run_definition(frame);
    top.calls = frame.calls;
  } else {
    for (const auto& [name, value] : settings_.params) {
      first.arguments.push_back({name, number_value(value)});
      used_params_.insert(name);
    }
    result = call(first, top, settings_.output_dtype);
  }
  if (!is_tensor(result)) fail(ErrorKind::usage, "'{}' is a plain number: it uses no operand x, y or z", op_.name);
  for (const auto& [name, value] : settings_.params) {
    if (!used_params_.contains(name)) {
      const bool compiled = kind_by_extension(source_.name) == FileKind::sfpi;
      fail(ErrorKind::usage, "'{}' has no use for the parameter '{}'{}", op_.name, name,
           compiled ? "; SFPI source takes macros, as in -D NAME=VALUE" : "");
    }
    op_.params[name] = value;
  }
  if (const DType have = type_of(op_.graph, result.id).dtype; settings_.output_dtype.value_or(have) != have) {
    active_.push_back(&nameless);
    result = typecast(result, top, settings_.output_dtype);
  }
  op_.graph.output = result.id;
  note_unused_replacements(user_, op_);
  std::sort(op_.releases.begin(), op_.releases.end());
}

}  // namespace sfpusim::language
