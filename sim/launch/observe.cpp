#include "sim/launch/observe.hpp"

#include <fmt/core.h>

namespace sfpusim {
namespace {

Observation written(std::string action, std::string target, uint32_t word, DType dtype = DType::float32) {
  return {.action = std::move(action), .target = std::move(target), .word = word, .value = value_of(word, dtype)};
}

/// Describes each action before it is performed, since it may overwrite its own operands.
class Watcher {
 public:
  Watcher(const LaunchPlan& plan, const LaunchWorker& worker, size_t position, std::vector<Observation>& log)
      : plan_(plan), worker_(worker), position_(position), log_(log) {}

  void describe(const TileAction& action) {
    if (action.kind == TileAction::Kind::copy) describe_copy(action);
    if (action.kind == TileAction::Kind::fpu) describe_fpu(action);
  }

 private:
  [[nodiscard]] uint32_t word(FpuOperand source) const { return worker_.words(0, source)[position_]; }

  uint32_t describe_operand(FpuOperand source, char src_register) {
    const Unpacking how = operand_unpacking(plan_.launch, source);
    const std::string action = source.kind == FpuOperand::Kind::input ? "unpack" : fmt::format("MOVD2{}", src_register);
    log_.push_back(written(action, fmt::format("Src{}", src_register), unpack(word(source), how), how.dtype));
    return log_.back().word;
  }

  void describe_copy(const TileAction& action) {
    const Unpacking& how = action.unpacking;
    std::string last = "unpack";
    if (how.path != UnpackPath::to_dest) {
      describe_operand(action.a, 'A');
      last = how.path == UnpackPath::mova2d ? "MOVA2D" : "ELWADD with zero";
    }
    log_.push_back(written(last, "Dst", unpack(word(action.a), how), how.dtype));
  }

  void describe_fpu(const TileAction& action) {
    const uint32_t a = describe_operand(action.a, 'A');
    const uint32_t b = describe_operand(action.b, 'B');
    if (action.op != FpuOp::mul) {
      log_.push_back(written(action.op == FpuOp::add ? "ELWADD" : "ELWSUB", "Dst", fpu(action.op, a, b, plan_.fpu)));
      return;
    }
    FpuSetup so_far = plan_.fpu;
    for (int phase = 0; phase < static_cast<int>(plan_.fpu.fidelity); ++phase) {
      so_far.fidelity = static_cast<Fidelity>(phase + 1);
      log_.push_back(written(fmt::format("ELWMUL phase {}", phase), "Dst", fpu(FpuOp::mul, a, b, so_far)));
    }
  }

  const LaunchPlan& plan_;
  const LaunchWorker& worker_;
  size_t position_;
  std::vector<Observation>& log_;
};

Schedule unoptimised_schedule(Workload workload) {
  workload.optimise = false;
  return workload.passes.empty() ? Schedule{} : resolve(workload);
}

}  // namespace

std::vector<Observation> observe_core(const LaunchPlan& plan, std::span<const Tensor* const> inputs,
                                      const CoreShare& share, size_t position) {
  const Schedule schedule = unoptimised_schedule(plan.workload);
  LaunchWorker worker(plan, schedule, inputs, {&share, 1});
  std::vector<Observation> log;
  Watcher watcher(plan, worker, position, log);
  Words packed(tile_size);
  for (size_t round = 0; round < share.tiles; ++round) {
    const bool watched = round + 1 == share.tiles;
    worker.begin_tile(0, share.first_tile + round, packed);
    for (size_t stage = 0; stage < plan.stages.size(); ++stage) {
      for (const TileAction& action : plan.stages[stage]) {
        if (watched) watcher.describe(action);
        worker.perform(0, action);
      }
      if (stage == plan.workload.passes.size()) break;
      if (watched) {
        worker.engine().observe(stage, 1, 0, position, log);
      } else {
        worker.engine().run(stage, 1);
      }
    }
  }
  worker.pack(0);
  log.push_back(written("pack", "L1 memory", packed[position], plan.result_dtype));
  return log;
}

}  // namespace sfpusim
