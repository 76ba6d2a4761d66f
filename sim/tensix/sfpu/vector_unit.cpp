#include "sim/tensix/sfpu/vector_unit.hpp"

#include <algorithm>
#include <numeric>

#include "base/simd.hpp"
#include "sim/tensix/sfpu/block_store.hpp"

namespace sfpusim::tensix {
namespace {

/// A load macro's longest delay, its first cycle, and the latency of what then runs.
constexpr uint32_t longest_wait = 7 + 1 + 2;

constexpr int first_constant_lreg = 8;
constexpr int first_programmable_lreg = 12;

}  // namespace

struct BlockCache::Store : sfpu::BlockStore {
  using BlockStore::BlockStore;
};

BlockCache::BlockCache(Arch arch, bool ignore_hazards) : store_(std::make_unique<Store>(arch, ignore_hazards)) {
  simd_target();
}
BlockCache::~BlockCache() = default;

uint64_t BlockCache::misses() const { return store_->misses(); }

struct VectorUnit::Own {
  sfpu::BlockStore* store = nullptr;
  std::array<std::shared_ptr<const sfpu::Block>, 32> recent;  ///< By hash. They are found without a lock.
  sfpu::UnitState state;

  /// Null if the words cannot be compiled together.
  const sfpu::Block* find(const sfpu::Call& call) {
    const uint64_t hash = hash_of(call);
    std::shared_ptr<const sfpu::Block>& block = recent[hash % recent.size()];
    try {
      if (!block || !block->assumes.hold(call)) block = store->find(call, hash);
    } catch (const sfpu::Refusal& refusal) {
      if (call.words.size() <= 1) throw ErrorAt(refusal, call.pc_of(refusal.line));
      return nullptr;
    }
    return block.get();
  }

  // Halving leads to the word that is at fault, or gets past a configuration that is known only once it has been
  // computed.
  Cycles run(std::span<const Pushed> words, uint32_t idle, const Context& context) {
    const sfpu::Call call(words, idle, state, context);
    if (const sfpu::Block* block = find(call)) {
      block->run(call);
      return block->cycles;
    }
    const Cycles first = run(words.first(words.size() / 2), 0, context);
    return first + run(words.subspan(words.size() / 2), 0, context);
  }
};

VectorUnit::VectorUnit(BlockCache& cache) : own_(std::make_unique<Own>()) {
  own_->store = cache.store_.get();
  auto& known = own_->state.known;
  known.fill({0, true});
  for (size_t i = 0; i < sfpu::reset_constants.size(); ++i)
    known[first_constant_lreg + i].value = sfpu::reset_constants[i];
  known[sfpu::flags_register].value = known[sfpu::flags_register + 1].value = ~0U;
  begin_kernel();
}

VectorUnit::VectorUnit(const VectorUnit& other) : own_(std::make_unique<Own>(*other.own_)) {}
VectorUnit::~VectorUnit() = default;

VectorUnit& VectorUnit::operator=(const VectorUnit& other) {
  if (this != &other) *own_ = *other.own_;
  return *this;
}

Cycles VectorUnit::run(std::span<const Pushed> words, const Context& context) {
  const auto for_sfpu = [&](const Pushed& pushed) {
    return is_sfpu(opcode_of(pushed.word)) || sets_stack_counter(pushed.word, context.arch());
  };
  if (words.empty()) return 0;
  if (own_->state.unfinished || std::ranges::any_of(words, for_sfpu)) return own_->run(words, 0, context);
  // The matrix unit's kernels step the counters through many values, and each would be a block.
  for (const Pushed& pushed : words) {
    if (opcode_of(pushed.word) == Opcode::setrwc) context.thread.rwc.set(pushed.word);
    if (opcode_of(pushed.word) == Opcode::incrwc) context.thread.rwc.increment(pushed.word);
  }
  return static_cast<Cycles>(words.size());
}

void VectorUnit::idle(uint32_t cycles, const Context& context) {
  if (!own_->state.unfinished || cycles == 0) return;
  if (busy()) {
    own_->run({}, std::min(cycles, longest_wait), context);
  } else {
    own_->state.unfinished.reset();
  }
}

bool VectorUnit::busy() const { return own_->state.unfinished && !own_->state.unfinished->pipeline.macros.empty(); }

VectorUnit::Lanes VectorUnit::lanes(int lreg) const {
  Lanes found = own_->state.lanes[lreg];
  if (const sfpu::Knowledge& known = own_->state.known[lreg]; known.uniform) found.fill(known.value);
  return found;
}

void VectorUnit::seed(uint32_t seed) {
  using sfpu::group_lanes;
  std::array<uint32_t, 2 * group_lanes> slots{};
  std::fill_n(slots.begin(), group_lanes, seed);
  std::iota(slots.begin() + group_lanes, slots.end(), 0);
  const sfpu::Operation operation{sfpu::VectorOp::prng_seed, 0, 0, {0, 1}};
  sfpu::execute({&operation, 1}, {slots.data(), group_lanes, group_lanes});
  std::copy_n(slots.begin(), group_lanes, own_->state.lanes[sfpu::prng_register].begin());
  own_->state.known[sfpu::prng_register] = {};
}

// Forgetting the registers' values lets a kernel use the same blocks whatever ran before it.
void VectorUnit::begin_kernel() {
  sfpu::UnitState& state = own_->state;
  for (int i = 0; i < sfpu::followed_registers; ++i) {
    if ((i >= first_constant_lreg && i < first_programmable_lreg) || i == sfpu::lane_number_lreg) continue;
    sfpu::Knowledge& known = state.known[i];
    if (i <= sfpu::macro_lreg && known.uniform) {
      state.lanes[i].fill(known.value);
      known = {};
    }
    known.origin = sfpu::Origin::left_over;
  }
}

}  // namespace sfpusim::tensix
