#include "verify/fit/probe.hpp"

#include <algorithm>

#include "arch/isa.hpp"
#include "base/error.hpp"

namespace sfpusim::fitting {
namespace {

/// Within 1% of the value, so that the compiler treats it much the same.
float tracer_for(float value, size_t index) {
  const uint32_t upper = bits_of(value == 0 ? 0x1p-10F : value) & bf16_mask;
  return float_of(upper | ((0x5a31 + 74 * static_cast<uint32_t>(index)) & 0xffff));
}

/// An SFPLOADI in one of these modes.
std::optional<Instruction> immediate_load(const Step& step, Arch arch, std::initializer_list<int> modes) {
  const std::optional<Instruction> in = step.kind == Step::Kind::instruction ? decode(step.word, arch) : std::nullopt;
  return in && in->opcode == Opcode::sfploadi && std::ranges::count(modes, in->mod) > 0 ? in : std::nullopt;
}

}  // namespace

Probe::Probe(Case c, const std::string& source, std::vector<Mark> marks) : marks_(std::move(marks)) {
  // A mark that is dropped may have been folded into another constant, which must then get its true value back.
  for (size_t before = 0; before != marks_.size() && !marks_.empty();) {
    before = marks_.size();
    std::vector<float> tracers;
    for (const Mark& mark : marks_) tracers.push_back(tracer_for(mark.value, tracers.size()));
    c.op.sfpi.edited = with_values(source, marks_, tracers);
    try {
      graph_ = plan_sweep(c, {}).op.graph;
    } catch (const Error& error) {
      fail(error.kind(), "with any 32-bit value in each marked constant, {}", error.what());
    }
    loads_.clear();
    const Program& program = *launch().steps.back().program;
    find_loads(program.init, false, tracers);
    find_loads(program.tile, true, tracers);
    for (size_t i = marks_.size(); i-- > 0;) {
      if (std::ranges::count(loads_, i, &Load::mark) == 0) marks_.erase(marks_.begin() + static_cast<int>(i));
    }
  }
}

const Launch& Probe::launch() const { return std::get<Executable>(graph_.nodes.at(0).action).launch(); }

void Probe::find_loads(const std::vector<Step>& steps, bool in_tile, std::span<const float> tracers) {
  constexpr size_t furthest = 64;
  for (size_t at = 0; at < steps.size(); ++at) {
    const std::optional<Instruction> lower = immediate_load(steps[at], graph_.arch, {2, 4, 10});
    if (!lower) continue;
    const auto half = [](float value) { return static_cast<int32_t>(bits_of(value) & 0xffff); };
    const auto tracer = std::ranges::find(tracers, lower->imm, half);
    if (tracer == tracers.end()) continue;
    // Mode 10 keeps an upper half, which is usually there already. The others need one to follow.
    for (size_t turn = 2; turn < 2 * furthest; ++turn) {
      const bool back = turn % 2 == 0;
      const size_t other = back ? at - turn / 2 : at + turn / 2;
      if (other >= steps.size() || (back && lower->mod != 10)) continue;
      const std::optional<Instruction> upper = immediate_load(steps[other], graph_.arch, {0, 8});
      if (!upper || upper->vd != lower->vd) continue;
      const uint32_t difference = (static_cast<uint32_t>(upper->imm) << 16) ^ (bits_of(*tracer) & bf16_mask);
      if ((difference & ~sign_mask) != 0) continue;
      loads_.push_back({static_cast<size_t>(tracer - tracers.begin()), in_tile, at, other, difference != 0});
      break;
    }
  }
}

bool Probe::costs_cycles(size_t mark) const {
  return std::ranges::any_of(loads_, [&](const Load& load) { return load.mark == mark && load.in_tile; });
}

Graph Probe::graph(std::span<const float> values) const {
  Launch patched = launch();
  Program program = *patched.steps.back().program;
  for (const Load& load : loads_) {
    std::vector<Step>& steps = load.in_tile ? program.tile : program.init;
    const uint32_t bits = bits_of(values[load.mark]) ^ (load.negated ? sign_mask : 0);
    steps[load.lower].word = (steps[load.lower].word & bf16_mask) | (bits & 0xffff);
    steps[load.upper].word = (steps[load.upper].word & bf16_mask) | bits >> 16;
  }
  patched.steps.back().program = std::make_shared<const Program>(std::move(program));
  Graph graph = graph_;
  graph.nodes[0].action = Executable(std::move(patched));
  return graph;
}

}  // namespace sfpusim::fitting
