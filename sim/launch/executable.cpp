#include "sim/launch/executable.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "sim/launch/cycle_model.hpp"
#include "sim/launch/observe.hpp"
#include "sim/launch/worker.hpp"
#include "sim/tensix/unpack/convert.hpp"

namespace sfpusim {

struct Executable::Plan : LaunchPlan {
  Timing timing;
};

namespace {

using Inputs = std::span<const Tensor* const>;

/// Fewer tiles do not repay a thread, and more would leave a request to stop waiting.
constexpr size_t least_tiles_per_piece = 32;
constexpr size_t most_tiles_per_piece = 1024;

constexpr size_t bf16_values = size_t{1} << 16;
constexpr size_t bf16_tiles = bf16_values / tile_size;

void require_inputs(const Launch& launch, Inputs inputs, const Shape& shape, Layout layout, int cores) {
  if (cores < 1) fail(ErrorKind::usage, "a launch needs at least one core, not {}", cores);
  if (inputs.size() != launch.inputs.size()) {
    fail(ErrorKind::input, "the launch takes {} inputs, but was given {}", launch.inputs.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = *inputs[i];
    const bool placed = input.layout == Layout::repeated || input.layout == layout;
    if (placed && input.words.size() == tile_count(shape, input.layout) * tile_size) continue;
    fail(ErrorKind::input, "input {} has shape {}, and is not laid out as the launch's shape {} is", i,
         to_string(input.shape), to_string(shape));
  }
}

/// Where cores make no difference, the tiles are dealt to as many as keep the host's threads and lanes busy.
size_t convenient_cores(size_t tiles, size_t threads) {
  const size_t wanted_pieces = threads == 1 ? 1 : 4 * threads;
  const size_t piece = std::clamp(divide_up(tiles, wanted_pieces), least_tiles_per_piece, most_tiles_per_piece);
  return divide_up(tiles, piece) * CoreGroup::best_size;
}

Words run_on_cores(const LaunchPlan& plan, Inputs inputs, size_t tiles, size_t device_cores, const Threads& host) {
  Words result(tiles * tile_size);
  if (tiles == 0) return result;
  const size_t threads = tiles <= least_tiles_per_piece ? 1 : thread_count(host);
  const size_t cores = std::min(tiles, plan.stateless ? convenient_cores(tiles, threads) : device_cores);
  const size_t group = std::min(CoreGroup::best_size, plan.stateless ? cores : divide_up(cores, threads));
  const Threads workers{static_cast<int>(threads), host.cancelled};
  parallel_blocks(cores, group, workers, [&](size_t first, size_t count) {
    std::vector<CoreShare> shares(count);
    for (size_t slot = 0; slot < count; ++slot) shares[slot] = core_share(first + slot, tiles, cores);
    LaunchWorker(plan, plan.schedule, inputs, shares).run(result);
  });
  return result;
}

/// The inputs that are read and are not one repeated value.
std::vector<size_t> varying_inputs(const LaunchPlan& plan, Inputs inputs) {
  std::vector<size_t> varying;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (plan.reads_input[i] && inputs[i]->layout != Layout::repeated) varying.push_back(i);
  }
  return varying;
}

Words run_once_and_repeat(const LaunchPlan& plan, Inputs inputs, size_t tiles, const Threads& host) {
  const Words tile = run_on_cores(plan, inputs, 1, 1, host);
  Words result(tiles * tile_size);
  parallel_blocks(tiles, most_tiles_per_piece, host, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) std::ranges::copy(tile, &result[i * tile_size]);
  });
  return result;
}

/// A pointwise function of one bfloat16 has 65,536 results. A raw launch is left out, so that it times the engine.
bool worth_tabulating(const LaunchPlan& plan, const Tensor& input, size_t tiles) {
  return input.dtype == DType::bfloat16 && !is_block_float(plan.result_dtype) && !plan.launch.raw &&
         tiles >= 3 * bf16_tiles;
}

Words run_by_table(const LaunchPlan& plan, Inputs inputs, size_t varying, const Threads& host) {
  Tensor every_value{{bf16_values}, DType::bfloat16, Layout::flat, Words(bf16_values)};
  for (uint32_t value = 0; value < bf16_values; ++value) every_value.words[value] = value << 16;
  std::vector<const Tensor*> table_inputs(inputs.begin(), inputs.end());
  table_inputs[varying] = &every_value;
  const Words table = run_on_cores(plan, table_inputs, bf16_tiles, 1, host);

  const Words& words = inputs[varying]->words;
  Words result(words.size());
  parallel_blocks(words.size(), 4 * bf16_values, host, [&](size_t first, size_t count) {
    std::transform(&words[first], &words[first] + count, &result[first],
                   [&](uint32_t word) { return table[word >> 16]; });
  });
  return result;
}

Words run_tiles(const LaunchPlan& plan, Inputs inputs, size_t tiles, size_t cores, const Threads& host) {
  if (plan.stateless && tiles > 1) {
    const std::vector<size_t> varying = varying_inputs(plan, inputs);
    if (varying.empty()) return run_once_and_repeat(plan, inputs, tiles, host);
    if (varying.size() == 1 && worth_tabulating(plan, *inputs[varying[0]], tiles)) {
      return run_by_table(plan, inputs, varying[0], host);
    }
  }
  return run_on_cores(plan, inputs, tiles, cores, host);
}

/// The route of the first step that reads this input. One that nothing reads is left as it is.
Unpacking first_unpacking(const LaunchPlan& plan, size_t input) {
  const FpuOperand source{FpuOperand::Kind::input, static_cast<int>(input)};
  const auto is_input = [&](FpuOperand other) { return other.kind == source.kind && other.index == source.index; };
  for (const std::vector<TileAction>& stage : plan.stages) {
    for (const TileAction& action : stage) {
      if (action.kind == TileAction::Kind::copy && is_input(action.a)) return action.unpacking;
      if (action.kind == TileAction::Kind::fpu && (is_input(action.a) || is_input(action.b))) {
        return operand_unpacking(plan.launch, source);
      }
    }
  }
  return {plan.launch.inputs.at(input), UnpackPath::to_dest};
}

}  // namespace

Executable::Executable(Launch launch, const Experiment& experiment) {
  const auto plan = std::make_shared<Plan>(Plan{plan_launch(std::move(launch), experiment)});
  plan->timing = launch_timing(plan->launch, plan->schedule.timelines);
  plan_ = plan;
}

const Launch& Executable::launch() const { return plan_->launch; }
const std::vector<Diagnostic>& Executable::diagnostics() const { return plan_->schedule.diagnostics; }
const Timing& Executable::timing() const { return plan_->timing; }
const Schedule& Executable::schedule() const { return plan_->schedule; }

bool Executable::pointwise() const {
  const Launch& launch = plan_->launch;
  return plan_->stateless && !is_block_float(launch.output) && std::ranges::none_of(launch.inputs, is_block_float);
}

Tensor Executable::run(Inputs inputs, const Shape& shape, Layout layout, int cores, const Threads& host) const {
  require_inputs(plan_->launch, inputs, shape, layout, cores);
  return {shape, plan_->result_dtype, layout, run_tiles(*plan_, inputs, tile_count(shape, layout), cores, host)};
}

std::vector<Observation> Executable::observe(Inputs inputs, const Shape& shape, Layout layout, int cores,
                                             size_t index) const {
  require_inputs(plan_->launch, inputs, shape, layout, cores);
  if (index >= element_count(shape)) {
    fail(ErrorKind::usage, "there is no element {} in shape {}, which has {}", index, to_string(shape),
         element_count(shape));
  }
  const size_t tiles = tile_count(shape, layout);
  const size_t position = word_position(shape, layout, index);
  const size_t tile = position / tile_size;
  CoreShare share = core_share(core_of_tile(tile, tiles, cores), tiles, cores);
  // Earlier tiles still show in registers that the result does not depend on, but one of them is enough for that.
  if (plan_->stateless && tile > share.first_tile) share.first_tile = tile - 1;
  share.tiles = tile - share.first_tile + 1;
  return observe_core(*plan_, inputs, share, position % tile_size);
}

Tensor Executable::unpacked(size_t input, const Tensor& tensor, const Threads& host) const {
  const Unpacking how = first_unpacking(*plan_, input);
  Tensor result{tensor.shape, tensor.dtype, tensor.layout, Words(tensor.words.size())};
  parallel_blocks(tensor.words.size(), most_tiles_per_piece * tile_size, host, [&](size_t first, size_t count) {
    unpack_words(how, std::span(tensor.words).subspan(first, count), std::span(result.words).subspan(first, count));
  });
  return result;
}

size_t core_of_tile(size_t tile, size_t tiles, int cores) {
  const size_t each = tiles / cores;
  const size_t in_longer_runs = tiles % cores * (each + 1);
  return tile < in_longer_runs ? tile / (each + 1) : tiles % cores + (tile - in_longer_runs) / each;
}

}  // namespace sfpusim
