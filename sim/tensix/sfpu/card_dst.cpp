#include "sim/tensix/sfpu/card_dst.hpp"

namespace sfpusim::sfpu {
namespace {

Cell valid_bits_of(Cell cell) { return {static_cast<uint16_t>(cell.address & ~3U), cell.view, true}; }
Cell low_half_of(Cell top) { return {static_cast<uint16_t>(top.address + low_half), top.view}; }

}  // namespace

CardDst::CardDst(Dataflow& flow, const tensix::Dst& real, uint32_t base, bool pinned, DstFormat format,
                 uint32_t first_slot)
    : flow_(flow),
      real_(real),
      base_(base),
      pinned_(pinned),
      format_(format),
      first_slot_(first_slot),
      lane_(flow.load(lane_number_slot)) {}

uint32_t CardDst::row_number(uint32_t address) {
  numbers_rows_ = true;
  return (address + base_) % dst_rows & ~3U;
}

Cell CardDst::cell_at(uint32_t address, bool wide) const {
  const Cell cell{static_cast<uint16_t>(address & ~1U), wide ? Cell::View::wide : Cell::View::narrow};
  return pinned_ ? Cell{static_cast<uint16_t>(cell.index(real_, base_) + (address & 2)), Cell::View::physical} : cell;
}

// The two views overlap in a way that depends on the base. So does the 32-bit view with itself, but only between rows
// that are a multiple of 256 apart.
bool CardDst::is_movable() const {
  if (numbers_rows_) return false;
  std::map<uint32_t, uint32_t> rows;
  for (const Cell cell : cells_) {
    if (cell.view != cells_.front().view) return false;
    const uint32_t row = cell.address & ~3U;
    const bool overlaps = rows.try_emplace(row % 256, row).first->second != row;
    if (overlaps && (cell.view == Cell::View::wide || real_.narrow_is_wide)) return false;
  }
  return true;
}

CardDst::Contents& CardDst::contents(Cell cell, bool needs_value) {
  const auto [entry, is_new] = contents_.try_emplace(cell);
  Contents& held = entry->second;
  if (!is_new) return held;
  held.slot = first_slot_ + static_cast<uint32_t>(cells_.size());
  cells_.push_back(cell);
  if (!needs_value) return held;
  if (cell.is_valid_bits) {
    const Validity found = validity(real_, cell.index(real_, base_));
    assumed_.push_back({cell, found});
    held.first = found == Validity::mixed ? flow_.load(held.slot) : flow_.constant(found == Validity::all ? ~0U : 0);
  } else {
    held.first = flow_.load(held.slot, cell.view == Cell::View::wide ? 0 : ~bf16_mask);
  }
  held.now = held.first;
  return held;
}

void CardDst::merge(Cell cell, Word value, Mask lanes) {
  Word& now = contents(cell, !lanes.is_all()).now;
  now = lanes.is_all() ? value : select(lanes, value, flow_.within(now, ~lanes));
}

Word CardDst::where_valid(Cell top, Word value) {
  return select(negative(contents(valid_bits_of(top), true).now), value, 0U);
}

void CardDst::make_valid(Cell top, Mask lanes) {
  Word& valid = contents(valid_bits_of(top), !lanes.is_all()).now;
  if (lanes.is_all() || valid.known() == ~0U) {
    valid = flow_.constant(~0U);
    return;
  }
  Word written = flow_.word_of(lanes);
  for (const uint32_t distance : {1, 2, 4}) written = written | shuffle(written, lane_ ^ distance);
  valid = written | valid;
}

Word CardDst::read_bf16(uint32_t address, const Site& /*site*/) {
  const Cell cell = cell_at(address, false);
  return where_valid(cell, contents(cell, true).now);
}

Word CardDst::read16(uint32_t address, const Site& site) { return to_held(read_bf16(address, site)) >> 16; }

Word CardDst::read32(uint32_t address, const Site& /*site*/) {
  const Cell top = cell_at(address, true);
  const Word value = contents(top, true).now;
  return where_valid(top, pinned_ ? value | (to_held(contents(low_half_of(top), true).now) >> 16) : value);
}

void CardDst::write_bf16(uint32_t address, Word value, Mask lanes, const Site& /*site*/) {
  if (lanes.is_none()) return;
  const Cell cell = cell_at(address, false);
  merge(cell, value & bf16_mask, lanes);
  make_valid(cell, lanes);
}

void CardDst::write16(uint32_t address, Word held, Mask lanes, const Site& site) {
  write_bf16(address, from_held(held << 16), lanes, site);
}

void CardDst::write32(uint32_t address, Word value, Mask lanes, const Site& /*site*/) {
  if (lanes.is_none()) return;
  const Cell top = cell_at(address, true);
  merge(top, pinned_ ? value & bf16_mask : value, lanes);
  if (pinned_) merge(low_half_of(top), from_held(value << 16), lanes);
  make_valid(top, lanes);
}

void CardDst::finish() {
  for (const auto& [cell, held] : contents_) {
    if (held.now != held.first) flow_.store(held.slot, held.now);
  }
}

}  // namespace sfpusim::sfpu
