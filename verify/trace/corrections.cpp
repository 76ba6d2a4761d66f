#include "verify/trace/corrections.hpp"

#include <algorithm>
#include <array>

#include "arch/isa.hpp"
#include "io/generate.hpp"
#include "io/tensor_file.hpp"

namespace sfpusim::trace {
namespace {

struct Parting {
  const Difference& difference;
  const Prepared& prepared;
  const Snapshot& recorded;
  const Snapshot& now;
  const Threads& host;

  [[nodiscard]] size_t node() const { return difference.launch_number - 1; }

  /// The first that differs on the same inputs, or null.
  [[nodiscard]] const Launch* launch() const {
    const std::vector<Node>& nodes = prepared.op.graph.nodes;
    if (difference.input || !difference.launch || node() >= nodes.size()) return nullptr;
    const auto* executable = std::get_if<Executable>(&nodes[node()].action);
    return executable != nullptr ? &executable->launch() : nullptr;
  }

  template <class Test>
  [[nodiscard]] bool any_program(Test test) const {
    const Launch* changed = launch();
    return changed != nullptr && std::ranges::any_of(changed->steps, [&](const LaunchStep& step) {
             return step.program && test(*step.program);
           });
  }

  template <class Test>
  [[nodiscard]] bool any_instruction(Test test) const {
    return any_program([&](const Program& program) {
      const auto matches = [&](const Step& step) {
        const auto in = step.kind == Step::Kind::instruction ? decode(step.word, program.arch) : std::nullopt;
        return in && test(*in, program.arch);
      };
      return std::ranges::any_of(program.init, matches) || std::ranges::any_of(program.tile, matches);
    });
  }
};

bool has_uint16_in_wide_dst(const Parting& parting) {
  const Launch* launch = parting.launch();
  return launch != nullptr && launch->fp32_dest &&
         (launch->output == DType::uint16 || std::ranges::count(launch->inputs, DType::uint16) > 0);
}

bool changes_integer_dtype(const Parting& parting) {
  const Graph& graph = parting.prepared.op.graph;
  return parting.launch() != nullptr && parting.now.launches.size() > parting.recorded.launches.size() &&
         std::ranges::any_of(graph.nodes, [&](const Node& node) {
           if (node.inputs.size() != 1) return false;
           const DType from = type_of(graph, node.inputs[0]).dtype;
           return is_integer(from) && is_integer(node.type.dtype) && from != node.type.dtype;
         });
}

bool seeds_by_core(const Parting& parting) {
  return parting.any_program(
      [](const Program& p) { return std::ranges::count(p.files, "builtin:random/salted.s") > 0; });
}

/// By experiment: with them flushed, the launch gives what was recorded.
bool keeps_denormals(const Parting& parting) {
  const Launch* launch = parting.launch();
  const size_t node = parting.node();
  if (launch == nullptr || !launch->keep_denormals || node >= parting.recorded.launches.size()) return false;
  const Fingerprint& recorded = parting.recorded.launches[node];
  if (recorded.same_values(parting.now.launches[node])) return false;
  Launch flushing = *launch;
  flushing.keep_denormals = false;
  Prepared before = parting.prepared;
  before.op.graph.nodes[node].action = Executable(std::move(flushing));
  return recorded.same_values(observe(before, parting.host).snapshot.launches[node]);
}

bool takes_default_l12(const Parting& parting) {
  return parting.any_instruction(
      [](const Instruction& in, Arch) { return in.opcode == Opcode::sfpconfig && in.vd == 12 && (in.mod & 1) != 0; });
}

bool writes_swap_template(const Parting& parting) {
  return parting.any_instruction([](const Instruction& in, Arch arch) {
    return arch == Arch::wormhole && in.opcode == Opcode::sfpswap && in.vd >= 12;
  });
}

bool uses_stack_counter(const Parting& parting) {
  return parting.any_instruction([](const Instruction& in, Arch arch) {
    const bool moves =
        in.opcode == Opcode::sfpload || in.opcode == Opcode::sfpstore || in.opcode == Opcode::sfploadmacro;
    return arch == Arch::blackhole && moves && in.mod == 10;
  });
}

bool has_other_diagnostics(const Parting& parting) { return parting.recorded.diagnostics != parting.now.diagnostics; }

bool reads_other_count_from_text(const Parting& parting) {
  const std::vector<Input>& inputs = parting.prepared.resolved.inputs;
  for (size_t i = 0; i < std::min(inputs.size(), parting.recorded.inputs.size()); ++i) {
    if (inputs[i].data || is_generated(inputs[i].spec)) continue;
    if (parting.recorded.inputs[i].shape == parting.now.inputs[i].shape) continue;
    if (read_as_written(inputs[i].spec, inputs[i].dtype).decimal_text) return true;
  }
  return false;
}

bool has_other_tosa_verdict(const Parting& parting) {
  return parting.prepared.resolved.checks.tosa && !parting.difference.output && !parting.recorded.passed &&
         parting.now.passed;
}

struct Correction {
  bool (*applies)(const Parting&);
  const char* text;
};

/// Oldest first. Traces count these, so a new one goes at the end.
constexpr auto corrections = std::to_array<Correction>({
    {has_uint16_in_wide_dst,
     "in a 32-bit Dst, uint16 is loaded from the low half of a word and packed from the high half"},
    {changes_integer_dtype, "a result of another integer dtype, such as uint16 to int32, is converted by typecast"},
    {seeds_by_core, "the random ops add each core's index to its seed, as ttnn does"},
    {keeps_denormals, "from release 2026-09, a bfloat16 -0 or denormal reaches your kernel and is not flushed"},
    {takes_default_l12, "SFPCONFIG's default for L12 is 1/512"},
    {writes_swap_template, "Wormhole runs the instruction after an SFPSWAP template twice"},
    {uses_stack_counter, "Blackhole's load and store mode 10 steps a stack counter"},
    {has_other_diagnostics,
     "more hazards, unset state and wrong store formats are reported, and a false hazard is not"},
    {reads_other_count_from_text, "the margin of a quotation or a log is not taken for part of a text's values"},
    {has_other_tosa_verdict, "TOSA's check lets an op flush a denormal input, and a cast round toward zero"},
});

}  // namespace

size_t correction_count() { return corrections.size(); }

std::vector<std::string> corrections_behind(const Difference& difference, const Prepared& prepared,
                                            const Snapshot& recorded, const Snapshot& now, size_t known,
                                            const Threads& host) {
  std::vector<std::string> sentences;
  const Parting parting{difference, prepared, recorded, now, host};
  for (size_t i = known; i < corrections.size() && difference.any(); ++i) {
    if (!corrections[i].applies(parting)) continue;
    sentences.push_back(std::string("a correction in sfpusim since this trace was recorded: ") + corrections[i].text);
  }
  return sentences;
}

}  // namespace sfpusim::trace
