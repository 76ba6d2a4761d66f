#include "verify/sweep/plan.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/version.hpp"
#include "verify/run.hpp"

namespace sfpusim {
namespace {

std::vector<SweepOperand> operands_of(const Case& c, const std::vector<SweepRange>& ranges) {
  const DType dtype = c.dtype.value_or(DType::bfloat16);
  const std::vector<std::string> names = signature_of(c).operands;
  if (ranges.size() > 1 && ranges.size() != names.size()) {
    fail(ErrorKind::usage, "{} ranges were given, but {} has {} operand(s); give one range, or one for each",
         ranges.size(), c.op.name, names.size());
  }
  std::vector<SweepOperand> operands;
  for (size_t i = 0; i < names.size(); ++i) {
    operands.push_back({names[i], i < c.inputs.size() ? c.inputs[i].dtype.value_or(dtype) : dtype});
    if (!ranges.empty()) operands.back().range = ranges[std::min(i, ranges.size() - 1)];
  }
  return operands;
}

/// The case with a block of zeros for each operand.
Case one_block(Case c, const std::vector<SweepOperand>& operands) {
  c.shape.reset();
  c.inputs.clear();
  for (const SweepOperand& operand : operands) {
    const Element bits = is_32_bit(operand.dtype) ? Element::uint32 : Element::uint16;
    c.inputs.push_back({"sweep", Array({batch_size}, bits, Words(batch_size, 0)), {}, operand.dtype});
  }
  return c;
}

std::string describe(const Program& program) {
  std::string text;
  for (const auto* steps : {&program.init, &program.tile}) {
    for (const Step& step : *steps) {
      text += fmt::format("{} {} {:x},", static_cast<int>(step.kind), step.argument, step.word);
    }
    text += ';';
  }
  return text;
}

std::string describe(const Launch& launch, int cores) {
  std::string text = fmt::format("{} {} {} {} {} {} {}:", name(launch.output), launch.fp32_dest, name(launch.fidelity),
                                 launch.keep_denormals, launch.precise_pack, launch.raw, launch.packed_tile);
  for (const LaunchStep& step : launch.steps) {
    text += fmt::format("{} {} {} {} {} {}:", static_cast<int>(step.kind), step.dst, static_cast<int>(step.a.kind),
                        step.a.index, static_cast<int>(step.b.kind), step.b.index);
    if (step.program) text += describe(*step.program);
  }
  for (const auto& program : launch.after) text += describe(*program);
  for (int core = 0; launch.core_arguments && core < cores; ++core) {
    for (const uint32_t argument : launch.core_arguments(core, core)) text += fmt::format("{:x},", argument);
  }
  return text;
}

/// Of all that decides the results' bits, and of no file's name.
std::string fingerprint(const Graph& graph, int cores) {
  std::string text = fmt::format("{} {} {}\n", version(), cores, graph.output);
  for (const Node& node : graph.nodes) {
    for (const ValueId input : node.inputs) text += fmt::format("{} ", input);
    const auto* launch = std::get_if<Executable>(&node.action);
    text += launch != nullptr ? describe(launch->launch(), cores)
                              : std::get<std::shared_ptr<const Procedure>>(node.action)->description();
    text += '\n';
  }
  return digest(text);
}

Meaning elementwise_golden(const Prepared& prepared) {
  const Op& op = prepared.op;
  if (op.random) fail(ErrorKind::usage, "{} is random, so it has no golden to sweep against; try 'rng'", op.name);
  const std::optional<Meaning> golden = golden_meaning(prepared.resolved, op);
  if (!golden) fail(ErrorKind::usage, "{} has no golden; give one, such as --golden 'log(x)'", op.name);
  if (!is_elementwise(*golden) || type_of(op.graph, op.graph.output).shape != Shape{batch_size}) {
    fail(ErrorKind::usage, "{} is not element-wise, so it cannot be swept", op.name);
  }
  return *golden;
}

}  // namespace

SweepPlan plan_sweep(const Case& c, const std::vector<SweepRange>& ranges,
                     const std::optional<GoldenFunction>& function) {
  if (c.checks.pcc || c.checks.tosa) fail(ErrorKind::usage, "the only check that a sweep takes is a ULP limit");
  if (c.golden_data || c.golden.starts_with("values:") || names_golden_file(c.golden)) {
    fail(ErrorKind::usage, "a sweep's golden must be an expression, such as 'log(x)', and not a tensor");
  }
  for (const SweepRange& range : ranges) {
    if (!(range.low <= range.high)) fail(ErrorKind::usage, "the range {}:{} is empty", range.low, range.high);
  }
  const std::vector<SweepOperand> operands = operands_of(c, ranges);
  Domain domain(operands);
  const Threads one_thread{.count = 1};
  Case block = one_block(c, operands);
  if (function) block.golden = "x";
  Prepared prepared = prepare(block, one_thread);
  Meaning golden = elementwise_golden(prepared);

  const Graph& graph = prepared.op.graph;
  const int cores = run_options(prepared).cores;
  std::vector<std::string> names(operands.size());
  std::ranges::transform(operands, names.begin(), &SweepOperand::name);
  SweepSubject subject{.name = prepared.op.name,
                       .arch = graph.arch,
                       .operands = operands,
                       .output_dtype = type_of(graph, graph.output).dtype,
                       .golden = function ? function->name : to_string(golden, names),
                       .params = prepared.op.params,
                       .ulp_limit = c.checks.max_ulp,
                       .fingerprint = fingerprint(graph, cores),
                       .provenance = prepared.op.provenance,
                       .diagnostics = diagnostics(graph),
                       .cycles_per_tile = cost(graph, cores, c.settings.raw).cycles_per_tile};
  const auto exact = [golden = std::move(golden), function, arity = operands.size()](const double* const* values,
                                                                                     double* out, size_t count) {
    function ? function->apply({values, arity}, out, count) : evaluate_block(golden, values, out, count);
  };
  return {std::move(prepared.op), exact, {cores, Layout::flat, one_thread}, std::move(subject), std::move(domain)};
}

}  // namespace sfpusim
