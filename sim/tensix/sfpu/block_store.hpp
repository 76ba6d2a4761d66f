// The blocks that a card has compiled.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <shared_mutex>
#include <unordered_map>
#include <vector>

#include "sim/tensix/sfpu/block.hpp"

namespace sfpusim::sfpu {

/// Of a few of its words. It leaves out all that a block may take as an input.
uint64_t hash_of(const Call& call);

class BlockStore {
 public:
  using Blocks = std::vector<std::shared_ptr<const Block>>;

  BlockStore(Arch arch, bool ignore_hazards, size_t capacity = size_t{64} << 20)
      : arch_(arch), ignore_hazards_(ignore_hazards), capacity_(capacity) {}

  /// One whose assumptions hold, compiled now if need be.
  std::shared_ptr<const Block> find(const Call& call, uint64_t hash);

  [[nodiscard]] uint64_t misses() const { return misses_; }

 private:
  [[nodiscard]] Block compile(const Call& call, const Blocks& siblings) const;
  void add(std::shared_ptr<const Block> block, uint64_t hash);

  Arch arch_;
  bool ignore_hazards_;
  size_t capacity_;  ///< In bytes.
  std::atomic<uint64_t> misses_ = 0;
  std::shared_mutex mutex_;
  std::unordered_map<uint64_t, Blocks> blocks_;  ///< The newest last.
  size_t bytes_ = 0;
};

}  // namespace sfpusim::sfpu
