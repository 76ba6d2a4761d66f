// The state of one packer.
#pragma once

#include <array>
#include <cstdint>

#include "sim/tensix/pack/rows.hpp"

namespace sfpusim::tensix::packing {

/// How far a packer has got since its output was opened.
struct TilePosition {
  uint32_t column = 0;
  uint32_t row = 0;
  uint32_t face = 0;
};

/// The configuration from which a Conversion was resolved. None is all zeros.
using ConversionKey = std::array<uint32_t, 7>;

/// What software can learn of finished tiles. Sizes are in lines.
struct TileSizes {
  struct Entry {
    uint32_t size = 0;
    uint32_t all_zero_rows = 0;
  };

  uint16_t last = 0;
  uint32_t last_thread = 0;
  std::array<uint16_t, thread_count> total{};
  std::array<Entry, 4> queue{};  ///< The documentation does not give its depth.
  uint32_t queued = 0;

  [[nodiscard]] uint32_t last_for(uint32_t thread) const { return thread == last_thread ? last : 0; }
};

struct Packer;

class RowWatcher {
 public:
  virtual ~RowWatcher() = default;
  /// Before these rows are packed.
  virtual void packing(const Rows& rows, const Packer& packer, const Context& context) = 0;
};

struct Packer {
  ConversionKey key{};
  Conversion conversion;
  RowRoutine routine = nullptr;
  RowWatcher* watcher = nullptr;

  TilePosition position;
  Output output;
  ExponentRecord seen;
  TileSizes sizes;
  uint16_t offset = 0;  ///< Lines that TDMA-RISC adds to the output address.
};

}  // namespace sfpusim::tensix::packing
