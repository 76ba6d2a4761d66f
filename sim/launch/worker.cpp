#include "sim/launch/worker.hpp"

#include <algorithm>

#include "sim/tensix/fpu/elementwise.hpp"
#include "sim/tensix/pack/convert.hpp"
#include "sim/tensix/unpack/convert.hpp"

namespace sfpusim {
namespace {

constexpr std::array<uint32_t, tile_size> cleared_tile{};

}  // namespace

CoreShare core_share(size_t core, size_t tiles, size_t cores) {
  const size_t each = tiles / cores;
  const size_t extra = tiles % cores;
  return {core, core * each + std::min(core, extra), each + (core < extra ? 1 : 0)};
}

LaunchWorker::LaunchWorker(const LaunchPlan& plan, const Schedule& schedule, std::span<const Tensor* const> inputs,
                           std::span<const CoreShare> shares)
    : plan_(plan), inputs_(inputs), dst_(shares.size() * plan.workload.dst_tiles * tile_size), src_(2 * tile_size) {
  for (const CoreShare& share : shares) slots_.push_back({share});
  if (plan.workload.passes.empty()) return;
  CoreGroup& engine = engine_.emplace(schedule, shares.size());
  if (const CoreArguments& arguments = plan.launch.core_arguments) {
    for (size_t slot = 0; slot < shares.size(); ++slot) {
      engine.set_arguments(slot, arguments(shares[slot].core, shares[slot].first_tile));
    }
  }
  engine.init();
}

void LaunchWorker::run(std::span<uint32_t> result) {
  const size_t passes = plan_.workload.passes.size();
  size_t active = slots_.size();
  for (size_t round = 0; round < slots_[0].share.tiles; ++round) {
    while (slots_[active - 1].share.tiles <= round) --active;
    for (size_t stage = 0; stage <= passes; ++stage) {
      for (size_t slot = 0; slot < active; ++slot) {
        const size_t tile = slots_[slot].share.first_tile + round;
        if (stage == 0) begin_tile(slot, tile, result.subspan(tile * tile_size, tile_size));
        for (const TileAction& action : plan_.stages[stage]) perform(slot, action);
        if (stage == passes) pack(slot);
      }
      if (stage < passes) engine().run(stage, active);
    }
  }
}

void LaunchWorker::begin_tile(size_t slot, size_t tile, std::span<uint32_t> packed) {
  slots_[slot].tile = tile;
  slots_[slot].packed = packed;
  slots_[slot].dst.assign(plan_.workload.dst_tiles, cleared_tile);
}

void LaunchWorker::perform(size_t slot, const TileAction& action) {
  std::span<const uint32_t>& contents = slots_[slot].dst[action.tile];
  const std::span<uint32_t> place = storage(slot, action.tile);
  switch (action.kind) {
    case TileAction::Kind::copy: contents = copy(slot, action); break;
    case TileAction::Kind::fpu:
      fpu_words(action.op, plan_.fpu, fpu_operand(slot, action.a, 0), fpu_operand(slot, action.b, 1), place);
      contents = place;
      break;
    case TileAction::Kind::to_engine: engine().write(slot, action.tile * dst_tile_rows, contents); break;
    case TileAction::Kind::from_engine:
      engine().read(slot, action.tile * dst_tile_rows, place);
      contents = place;
      break;
  }
}

void LaunchWorker::pack(size_t slot) {
  const std::span<const uint32_t> tile = slots_[slot].dst[plan_.launch.packed_tile];
  const std::span<uint32_t> packed = slots_[slot].packed;
  // The packer reads the high half of a 32-bit Dst. A launch with no kernel has no use for that width, and only copies.
  if (plan_.launch.output == DType::uint16 && (!plan_.launch.fp32_dest || !plan_.workload.passes.empty())) {
    std::ranges::transform(tile, packed.begin(), [](uint32_t word) { return dst_to_uint16(word); });
  } else if (plan_.packs || plan_.launch.output == DType::uint16) {
    pack_words(plan_.packing, tile, packed);
  } else if (tile.data() != packed.data()) {
    std::ranges::copy(tile, packed.begin());
  }
}

std::span<const uint32_t> LaunchWorker::words(size_t slot, FpuOperand source) const {
  if (source.kind == FpuOperand::Kind::dst) return slots_[slot].dst[source.index];
  const Tensor& input = *inputs_[source.index];
  return std::span(input.words)
      .subspan(input.layout == Layout::repeated ? 0 : slots_[slot].tile * tile_size, tile_size);
}

std::span<uint32_t> LaunchWorker::storage(size_t slot, int tile) {
  if (tile == plan_.launch.packed_tile) return slots_[slot].packed;
  return std::span(dst_).subspan((slot * plan_.workload.dst_tiles + tile) * tile_size, tile_size);
}

std::span<const uint32_t> LaunchWorker::fpu_operand(size_t slot, FpuOperand source, size_t src_register) {
  const Unpacking how = operand_unpacking(plan_.launch, source);
  if (how.dtype != DType::float32 || how.fp32_dest) return words(slot, source);
  const std::span<uint32_t> narrowed = std::span(src_).subspan(src_register * tile_size, tile_size);
  unpack_words(how, words(slot, source), narrowed);
  return narrowed;
}

std::span<const uint32_t> LaunchWorker::copy(size_t slot, const TileAction& action) {
  const std::span<const uint32_t> from = words(slot, action.a);
  const std::span<uint32_t> place = storage(slot, action.tile);
  if (action.unpacking.dtype == DType::uint16 && !plan_.launch.fp32_dest) {
    std::ranges::transform(from, place.begin(), [](uint32_t value) { return uint16_to_dst(value); });
  } else if (action.unpacking.path == UnpackPath::to_dest && action.a.kind == FpuOperand::Kind::input) {
    return from;
  } else {
    unpack_words(action.unpacking, from, place);
  }
  return place;
}

}  // namespace sfpusim
