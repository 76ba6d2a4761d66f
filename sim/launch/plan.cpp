#include "sim/launch/plan.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace sfpusim {
namespace {

using StepKind = LaunchStep::Kind;

bool uses_fpu(const LaunchStep& step) {
  return step.kind == StepKind::add || step.kind == StepKind::sub || step.kind == StepKind::mul;
}

std::vector<FpuOperand> sources(const LaunchStep& step) {
  if (step.kind == StepKind::sfpu) return {};
  return uses_fpu(step) ? std::vector{step.a, step.b} : std::vector{step.a};
}

int dst_width(const Launch& launch) { return launch.fp32_dest ? 32 : 16; }

void require_chip_support(const Launch& launch) {
  if (chip(launch.arch).has_fp32_dest) return;
  std::vector<DType> dtypes = launch.inputs;
  dtypes.push_back(launch.output);
  for (const DType dtype : dtypes) {
    if (!is_32_bit(dtype) && !is_integer(dtype)) continue;
    fail(ErrorKind::unsupported, "{} has no {} tensors: it takes bfloat16, bfloat8_b and bfloat4_b", name(launch.arch),
         name(dtype));
  }
  if (launch.fp32_dest) fail(ErrorKind::unsupported, "{} has no fp32 Dst (--fp32-dest)", name(launch.arch));
}

/// For a dtype that goes into Dst or comes out of it.
void require_fit(const Launch& launch, DType dtype) {
  if (launch.raw && (is_block_float(dtype) || is_32_bit(dtype) != launch.fp32_dest)) {
    fail(ErrorKind::unsupported, "raw {} words cannot stand for a {}-bit Dst", name(dtype), dst_width(launch));
  }
  if (is_integer(dtype) && is_32_bit(dtype) && !launch.fp32_dest) {
    fail(ErrorKind::unsupported, "{} needs a 32-bit Dst (--fp32-dest)", name(dtype));
  }
}

void require_input(const Launch& launch, const LaunchStep& step, int index) {
  if (index < 0 || static_cast<size_t>(index) >= launch.inputs.size()) {
    fail(ErrorKind::input, "a step reads input {}, but the launch has {}", index, launch.inputs.size());
  }
  const DType dtype = launch.inputs[index];
  if (uses_fpu(step) && is_integer(dtype)) {
    fail(ErrorKind::unsupported, "the FPU does not take {} operands; an SFPU kernel does", name(dtype));
  }
  require_fit(launch, dtype);
}

void require_program(const Launch& launch, const std::shared_ptr<const Program>& program) {
  if (!program) fail(ErrorKind::input, "an SFPU step has no program");
  if (program->arch == launch.arch) return;
  fail(ErrorKind::input, "{} was built for {}, not {}", program->files.empty() ? "the program" : program->files[0],
       name(program->arch), name(launch.arch));
}

void require_valid(const Launch& launch) {
  require_chip_support(launch);
  for (const LaunchStep& step : launch.steps) {
    if (step.kind == StepKind::sfpu) require_program(launch, step.program);
    for (const FpuOperand source : sources(step)) {
      if (source.kind == FpuOperand::Kind::input) require_input(launch, step, source.index);
    }
  }
  for (const auto& program : launch.after) require_program(launch, program);
  require_fit(launch, launch.output);
}

int count_dst_tiles(const Launch& launch) {
  std::vector<int> tiles{launch.packed_tile};
  for (const LaunchStep& step : launch.steps) {
    tiles.push_back(step.dst);
    for (const FpuOperand source : sources(step)) {
      if (source.kind == FpuOperand::Kind::dst) tiles.push_back(source.index);
    }
  }
  const int capacity = launch.fp32_dest ? 8 : 16;
  for (const int tile : tiles) {
    if (tile >= 0 && tile < capacity) continue;
    fail(ErrorKind::unsupported, "there is no tile d{}: a {}-bit Dst has d0 to d{}", tile, dst_width(launch),
         capacity - 1);
  }
  return std::ranges::max(tiles) + 1;
}

Workload make_workload(const Launch& launch, const Experiment& experiment) {
  Workload workload{.arch = launch.arch,
                    .dst_format = launch.fp32_dest ? DstFormat::fp32 : DstFormat::bf16,
                    .dst_tiles = count_dst_tiles(launch),
                    .after = launch.after,
                    .wide_stores = experiment.wide_stores,
                    .interlocked = experiment.interlocked,
                    .unset_registers = experiment.unset_registers};
  for (const LaunchStep& step : launch.steps) {
    if (step.kind == StepKind::sfpu) workload.passes.push_back({step.program, step.dst});
  }
  return workload;
}

TileAction action_for(const Launch& launch, const LaunchStep& step) {
  TileAction action{uses_fpu(step) ? TileAction::Kind::fpu : TileAction::Kind::copy, step.dst, step.a, step.b};
  if (step.kind == StepKind::sub) action.op = FpuOp::sub;
  if (step.kind == StepKind::mul) action.op = FpuOp::mul;
  const bool via_src = step.kind == StepKind::copy_via_src || step.a.kind == FpuOperand::Kind::dst;
  action.unpacking = operand_unpacking(launch, step.a);
  action.unpacking.path =
      launch.raw ? UnpackPath::to_dest : copy_path(action.unpacking.dtype, launch.fp32_dest, via_src);
  return action;
}

std::vector<std::vector<TileAction>> make_stages(const Launch& launch, int dst_tiles) {
  std::vector<std::vector<TileAction>> stages(1);
  std::vector<bool> in_engine(dst_tiles, false);
  const auto move = [&](int tile, bool to_engine) {
    if (in_engine[tile] == to_engine) return;
    stages.back().push_back({to_engine ? TileAction::Kind::to_engine : TileAction::Kind::from_engine, tile});
    in_engine[tile] = to_engine;
  };
  for (const LaunchStep& step : launch.steps) {
    if (step.kind == StepKind::sfpu) {
      for (int tile = 0; tile < dst_tiles; ++tile) move(tile, true);
      stages.emplace_back();
      continue;
    }
    for (const FpuOperand source : sources(step)) {
      if (source.kind == FpuOperand::Kind::dst) move(source.index, false);
    }
    stages.back().push_back(action_for(launch, step));
    in_engine[step.dst] = false;
  }
  move(launch.packed_tile, false);
  return stages;
}

/// The FPU never makes what the packer would mend: a denormal, -0 or, where it matters, a NaN.
bool pack_changes_nothing(const Launch& launch) {
  if (launch.steps.empty() || launch.fp32_dest || launch.output != DType::bfloat16) return false;
  return uses_fpu(launch.steps.back()) && launch.steps.back().dst == launch.packed_tile;
}

std::vector<bool> inputs_read(const Launch& launch) {
  std::vector<bool> read(launch.inputs.size(), false);
  for (const LaunchStep& step : launch.steps) {
    for (const FpuOperand source : sources(step)) {
      if (source.kind == FpuOperand::Kind::input) read[source.index] = true;
    }
  }
  return read;
}

}  // namespace

Unpacking operand_unpacking(const Launch& launch, FpuOperand source) {
  Unpacking how{DType::bfloat16, UnpackPath::src, launch.fp32_dest, launch.keep_denormals};
  if (source.kind == FpuOperand::Kind::input) {
    how.dtype = launch.inputs[source.index];
  } else if (launch.fp32_dest) {
    // MOVD2A and MOVD2B cut a value to the format that SrcA is set up for, which is TF32 only for a float32 input.
    how.dtype = DType::float32;
    how.fp32_dest = std::ranges::count(launch.inputs, DType::float32) != 0;
  }
  return how;
}

LaunchPlan plan_launch(Launch launch, const Experiment& experiment) {
  require_valid(launch);
  LaunchPlan plan;
  plan.workload = make_workload(launch, experiment);
  if (!plan.workload.passes.empty()) {
    plan.schedule = resolve(plan.workload);
    plan.stateless = plan.schedule.pointwise;
  }
  plan.stages = make_stages(launch, plan.workload.dst_tiles);
  plan.reads_input = inputs_read(launch);
  plan.fpu = {launch.arch, launch.fp32_dest, launch.fidelity};
  plan.packing = packing_for(launch.arch, launch.output, launch.fp32_dest, launch.precise_pack);
  plan.packs = !launch.raw && !experiment.skip_pack && !pack_changes_nothing(launch);
  plan.result_dtype = experiment.skip_pack && !is_integer(launch.output) ? DType::float32 : launch.output;
  plan.launch = std::move(launch);
  return plan;
}

}  // namespace sfpusim
