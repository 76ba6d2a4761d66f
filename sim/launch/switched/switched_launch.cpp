#include "sim/launch/switched/switched_launch.hpp"

#include <algorithm>

#include "sim/launch/switched/wide_lanes.hpp"
#include "sim/launch/worker.hpp"
#include "sim/tensix/unpack/convert.hpp"

namespace sfpusim::switched {
namespace {

bool is_step(const TileAction& action) {
  return action.kind == TileAction::Kind::copy || action.kind == TileAction::Kind::fpu;
}

double exact_fpu(FpuOp op, double a, double b) {
  if (op == FpuOp::mul) return a * b;
  return op == FpuOp::add ? a + b : a - b;
}

}  // namespace

/// Some cores. A LaunchWorker does all that the device does, and wide tiles lie over its own where a switch is off.
class SwitchedLaunch::Group {
 public:
  Group(const SwitchedLaunch& owner, std::span<const Tensor* const> inputs, std::span<const CoreShare> shares,
        const Setting& setting, const std::vector<bool>& off)
      : owner_(owner),
        plan_(owner.plan_),
        shares_(shares),
        setting_(setting),
        off_(off),
        worker_(plan_, owner.schedule_, inputs, shares),
        packed_(shares.size() * tile_size),
        tiles_(shares.size()) {
    if (owner.schedule_.code) lanes_.emplace(*owner.schedule_.code, off, setting.marking);
  }

  void run_round(size_t round, Outcome& outcome) {
    const auto active = static_cast<size_t>(std::ranges::count_if(shares_, [&](auto& s) { return s.tiles > round; }));
    const auto deliver = [&](int tile, bool packed) {
      for (size_t core = 0; core < active; ++core) {
        put_result(core, tile, packed, (shares_[core].first_tile + round) * tile_size, outcome);
      }
    };
    for (size_t core = 0; core < active; ++core) {
      worker_.begin_tile(core, shares_[core].first_tile + round,
                         std::span(packed_).subspan(core * tile_size, tile_size));
      tiles_[core].assign(plan_.workload.dst_tiles, {});
    }
    auto step = owner_.steps_.begin();
    for (size_t stage = 0; stage < plan_.stages.size(); ++stage) {
      for (const TileAction& action : plan_.stages[stage]) {
        for (size_t core = 0; core < active; ++core)
          is_step(action) ? perform(core, action, *step) : move(core, action);
        if (is_step(action) && (step++)->step == setting_.last_step) deliver(action.tile, false);
      }
      if (stage + 1 == plan_.stages.size() || setting_.without_kernels || !lanes_) continue;
      const auto& roles = round == 0 ? owner_.first_roles_ : owner_.later_roles_;
      lanes_->run(worker_.engine().take_pass(stage), roles[stage], worker_.engine().memory(active));
    }
    if (!setting_.last_step) deliver(plan_.launch.packed_tile, true);
  }

 private:
  [[nodiscard]] bool is_on(size_t index) const { return index != Role::no_switch && !off_[index]; }

  [[nodiscard]] WideTile operand(size_t core, FpuOperand source, size_t unpack_switch) const {
    std::span<const uint32_t> words = worker_.words(core, source);
    WideTile wide = source.kind == FpuOperand::Kind::dst ? tiles_[core][source.index] : WideTile{};
    const auto scalar = setting_.scalars.find(source.index);
    std::array<uint32_t, tile_size> narrowed{};
    if (is_on(unpack_switch)) {
      unpack_words(operand_unpacking(plan_.launch, source), words, narrowed);
      words = narrowed;
    } else if (source.kind == FpuOperand::Kind::input && scalar != setting_.scalars.end()) {
      return {std::vector(tile_size, scalar->second), {}};
    } else if (!wide.values.empty()) {
      return wide;
    }
    wide.values.resize(tile_size);
    std::ranges::transform(words, wide.values.begin(), [](uint32_t word) { return float_of(word); });
    return wide;
  }

  void perform(size_t core, const TileAction& action, const StepSwitches& step) {
    WideTile result;
    if (action.kind == TileAction::Kind::copy) {
      const bool scalar = action.a.kind == FpuOperand::Kind::input && setting_.scalars.contains(action.a.index);
      if (step.unpack[0] == Role::no_switch ? scalar : off_[step.unpack[0]])
        result = operand(core, action.a, Role::no_switch);
    } else if (off_[step.fpu]) {
      result = operand(core, action.a, step.unpack[0]);
      const WideTile b = operand(core, action.b, step.unpack[1]);
      for (size_t i = 0; i < tile_size; ++i) result.values[i] = exact_fpu(action.op, result.values[i], b.values[i]);
      result.marks.resize(std::max(result.marks.size(), b.marks.size()));
      for (size_t i = 0; i < b.marks.size(); ++i) result.marks[i] = std::max(result.marks[i], b.marks[i]);
    }
    worker_.perform(core, action);
    tiles_[core][action.tile] = std::move(result);
  }

  void move(size_t core, const TileAction& action) {
    worker_.perform(core, action);
    if (!lanes_) return;
    WideTile& tile = tiles_[core][action.tile];
    const sfpu::Memory memory = worker_.engine().memory(shares_.size());
    if (action.kind == TileAction::Kind::to_engine) return lanes_->write(core, action.tile, tile, memory);
    tile = lanes_->read(core, action.tile, memory);
  }

  void put_result(size_t core, int tile, bool packed, size_t first, Outcome& outcome) {
    const WideTile& wide = tiles_[core][tile];
    const DType dtype = packed ? plan_.result_dtype : DType::float32;
    if (!wide.marks.empty()) std::ranges::copy(wide.marks, &outcome.marks[first]);
    if (!wide.values.empty() && !is_integer(dtype)) {
      std::ranges::copy(wide.values, &outcome.values[first]);
      return;
    }
    if (packed) worker_.pack(core);
    const std::span<const uint32_t> words =
        packed ? std::span<const uint32_t>(packed_).subspan(core * tile_size, tile_size)
               : worker_.words(core, {FpuOperand::Kind::dst, tile});
    std::ranges::transform(words, &outcome.values[first], [&](uint32_t word) { return value_of(word, dtype); });
  }

  const SwitchedLaunch& owner_;
  const LaunchPlan& plan_;
  std::span<const CoreShare> shares_;
  const Setting& setting_;
  const std::vector<bool>& off_;
  LaunchWorker worker_;
  Words packed_;
  std::vector<std::vector<WideTile>> tiles_;  ///< For each core.
  std::optional<WideLanes> lanes_;
};

SwitchedLaunch::SwitchedLaunch(Launch launch)
    : plan_(plan_launch(std::move(launch), {.skip_pack = true, .interlocked = true})) {
  Workload workload = plan_.workload;
  workload.optimise = false;
  if (!workload.passes.empty()) schedule_ = resolve(workload);
  size_t step = 0;
  for (size_t stage = 0; stage < plan_.stages.size(); ++stage) {
    for (const TileAction& action : plan_.stages[stage]) {
      if (is_step(action)) add_switches(action, step++);
    }
    if (stage == workload.passes.size()) break;
    const sfpu::Code& code = *schedule_.code;
    first_roles_.push_back(find_roles(code, code.first_tile[stage], step, switches_, lines_));
    later_roles_.push_back(find_roles(code, code.later_tiles[stage], step++, switches_, lines_));
  }
}

void SwitchedLaunch::add_switches(const TileAction& action, size_t step) {
  const auto add = [&](Switch::Kind kind) {
    switches_.push_back({kind, step, {}});
    return switches_.size() - 1;
  };
  const auto narrows = [&](FpuOperand source) {
    return operand_unpacking(plan_.launch, source).dtype == DType::float32;
  };
  StepSwitches& found = steps_.emplace_back(StepSwitches{step});
  if (action.kind == TileAction::Kind::copy) {
    const bool direct = action.unpacking.path == UnpackPath::to_dest || is_integer(action.unpacking.dtype);
    if (!direct) found.unpack[0] = add(Switch::Kind::unpack_a);
    return;
  }
  if (narrows(action.a)) found.unpack[0] = add(Switch::Kind::unpack_a);
  if (narrows(action.b)) found.unpack[1] = add(Switch::Kind::unpack_b);
  found.fpu = add(Switch::Kind::fpu);
}

std::vector<Coverage> SwitchedLaunch::coverage() const {
  std::vector<Coverage> all;
  const size_t vectors = plan_.launch.arch == Arch::grayskull ? 1 : 2;  // In four rows.
  for (size_t pass = 0; pass < first_roles_.size(); ++pass) {
    Coverage found;
    for (const sfpu::Operation& operation : schedule_.code->first_tile[pass]) {
      if (operation.op != sfpu::VectorOp::watch) continue;
      const sfpu::Note& note = schedule_.code->notes[operation.imm];
      if (!note.stores) continue;
      if (found.stored.empty()) found = {{note.file, note.line, Opcode::sfpstore}, std::vector<bool>(tile_size)};
      const auto vector = static_cast<size_t>(note.access);
      for (size_t i = vector % vectors; i < 64; i += vectors) found.stored[vector / vectors * 64 + i] = true;
    }
    if (!found.stored.empty()) all.push_back(std::move(found));
  }
  return all;
}

Outcome SwitchedLaunch::run(std::span<const Tensor* const> inputs, size_t tiles, int cores, const Setting& setting,
                            const Threads& host) const {
  std::vector<bool> off(switches_.size());
  for (size_t i = 0; i < off.size(); ++i) off[i] = std::ranges::find(setting.off, switches_[i]) != setting.off.end();
  Outcome outcome{Doubles(tiles * tile_size),
                  std::vector<Mark>(setting.marking == Marking::none ? 0 : tiles * tile_size)};
  const size_t used = std::min<size_t>(tiles, plan_.stateless ? 8 * CoreGroup::best_size : cores);
  parallel_blocks(used, CoreGroup::best_size, host, [&](size_t first, size_t count) {
    std::vector<CoreShare> shares(count);
    for (size_t i = 0; i < count; ++i) shares[i] = core_share(first + i, tiles, used);
    Group group(*this, inputs, shares, setting, off);
    for (size_t round = 0; round < shares[0].tiles; ++round) {
      check_cancelled(host);
      group.run_round(round, outcome);
    }
  });
  return outcome;
}

}  // namespace sfpusim::switched
