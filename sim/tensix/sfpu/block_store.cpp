#include "sim/tensix/sfpu/block_store.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <mutex>
#include <utility>

namespace sfpusim::sfpu {
namespace {

constexpr size_t most_variants = 256;

/// Known values make for faster code, so they become inputs only once this many blocks have differed in nothing else.
constexpr size_t siblings_to_generalise = 3;

/// Makes an input of whatever differs among the call and its siblings.
Generality covering(const Call& call, const BlockStore::Blocks& siblings) {
  Generality generality;
  for (const auto& sibling : siblings) {
    generality.registers |= sibling->assumes.generality.registers;
    for (const auto& [index, knowledge] : sibling->assumes.registers) {
      if (knowledge != call.state.known[index]) generality.registers |= uint64_t{1} << index;
    }
  }
  // Rows that have always had the same immediate share an input, and so keep the same form.
  std::map<std::vector<uint32_t>, std::vector<uint32_t>> places;
  for (uint32_t i = 0; i < call.words.size(); ++i) {
    std::vector<uint32_t> history{call.words[i].word};
    for (const auto& sibling : siblings) history.push_back(sibling->assumes.words[i]);
    if (std::ranges::count(history, history.front()) != std::ssize(history)) places[history].push_back(i);
  }
  for (auto& [history, alike] : places) {
    if (generality.arguments.size() < most_arguments) generality.arguments.push_back(std::move(alike));
  }
  return generality;
}

}  // namespace

uint64_t hash_of(const Call& call) {
  constexpr size_t samples = 8;
  uint64_t hash = call.words.size() << 8 | call.idle;
  const auto mix = [&](size_t i) {
    const uint32_t word = call.words[i].word;
    hash = (hash ^ (opcode_of(word) == Opcode::sfploadi ? word & ~immediate_mask : word)) * 0x9e37'79b9'7f4a'7c15;
  };
  const size_t stride = call.words.size() / samples | 1;
  for (size_t i = 0; i < call.words.size(); i += i < samples ? 1 : stride) mix(i);
  return hash ^ hash >> 32;
}

std::shared_ptr<const Block> BlockStore::find(const Call& call, uint64_t hash) {
  Blocks siblings;
  if (const std::shared_lock lock(mutex_); blocks_.contains(hash)) {
    const Blocks& variants = blocks_.at(hash);
    for (auto block = variants.rbegin(); block != variants.rend(); ++block) {
      if ((*block)->assumes.hold(call)) return *block;
    }
    std::ranges::copy_if(variants, std::back_inserter(siblings),
                         [&](const auto& block) { return block->assumes.nearly_hold(call); });
  }
  ++misses_;
  auto block = std::make_shared<const Block>(compile(call, siblings));
  add(block, hash);
  return block;
}

Block BlockStore::compile(const Call& call, const Blocks& siblings) const {
  if (siblings.size() >= siblings_to_generalise) {
    try {
      Block general = compile_block(call, covering(call, siblings), arch_, ignore_hazards_);
      if (general.warnings == siblings.back()->warnings) return general;
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): a load macro needs one of those values to be known.
    }
  }
  return compile_block(call, {}, arch_, ignore_hazards_);
}

void BlockStore::add(std::shared_ptr<const Block> block, uint64_t hash) {
  const std::unique_lock lock(mutex_);
  if (bytes_ + block->bytes() > capacity_) {
    blocks_.clear();
    bytes_ = 0;
  }
  Blocks& variants = blocks_[hash];
  if (variants.size() == most_variants) {
    bytes_ -= variants.front()->bytes();
    variants.erase(variants.begin());
  }
  bytes_ += block->bytes();
  variants.push_back(std::move(block));
}

}  // namespace sfpusim::sfpu
