// The real Dst, as a block that is being compiled sees it.
#pragma once

#include <cstdint>
#include <map>
#include <numeric>
#include <vector>

#include "sim/tensix/sfpu/cells.hpp"
#include "sim/tensix/sfpu/instructions/dst.hpp"

namespace sfpusim::sfpu {

/// Of four rows.
enum class Validity : uint8_t { none, all, mixed };

inline Validity validity(const tensix::Dst& dst, uint32_t index) {
  const bool* rows = &dst.valid[index];
  const int count = std::accumulate(rows, rows + 4, 0);
  if (count == 4) return Validity::all;
  return count == 0 ? Validity::none : Validity::mixed;
}

struct AssumedValidity {
  Cell cell;
  Validity validity;
};

/// A row that is not valid loads as zero. A store to any of its columns makes it valid, and the other columns then
/// show their old data again. Silicon leaves both undefined, and this is what ttsim does.
class CardDst final : public Dst {
 public:
  /// Addresses count from row `base`, and cell n has slot `first_slot + n`. If `pinned` it works with the rows of
  /// `real` themselves, which is right for any use of the two views, but only at this base.
  CardDst(Dataflow& flow, const tensix::Dst& real, uint32_t base, bool pinned, DstFormat format, uint32_t first_slot);

  [[nodiscard]] DstFormat format() const override { return format_; }
  [[nodiscard]] bool suits(bool wide) const override { return wide || !is_32_bit(format_) || real_.narrow_is_wide; }
  uint32_t row_number(uint32_t address) override;

  Word read_bf16(uint32_t address, const Site& site) override;
  Word read32(uint32_t address, const Site& site) override;
  Word read16(uint32_t address, const Site& site) override;

  void write_bf16(uint32_t address, Word value, Mask lanes, const Site& site) override;
  void write32(uint32_t address, Word value, Mask lanes, const Site& site) override;
  void write16(uint32_t address, Word held, Mask lanes, const Site& site) override;

  /// Whether what was done is right at every base. If not, it has to be done again, pinned.
  [[nodiscard]] bool is_movable() const;

  /// Adds a store for each cell that has changed.
  void finish();

  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] const std::vector<AssumedValidity>& assumed() const { return assumed_; }

 private:
  struct Contents {
    uint32_t slot = 0;
    Word first;  ///< Null if it was overwritten before anything needed it.
    Word now;
  };

  [[nodiscard]] Cell cell_at(uint32_t address, bool wide) const;
  Contents& contents(Cell cell, bool needs_value);
  void merge(Cell cell, Word value, Mask lanes);
  Word where_valid(Cell top, Word value);
  void make_valid(Cell top, Mask lanes);

  Dataflow& flow_;
  const tensix::Dst& real_;
  uint32_t base_;
  bool pinned_;
  DstFormat format_;
  uint32_t first_slot_;
  Word lane_;
  bool numbers_rows_ = false;
  std::vector<Cell> cells_;
  std::map<Cell, Contents> contents_;
  std::vector<AssumedValidity> assumed_;
};

}  // namespace sfpusim::sfpu
