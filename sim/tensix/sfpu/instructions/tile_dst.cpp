#include "sim/tensix/sfpu/instructions/tile_dst.hpp"

#include <fmt/core.h>

namespace sfpusim::sfpu {
namespace {

std::string rows_text(uint32_t address) { return fmt::format("Dst rows {} to {}", address & ~3U, address | 3); }

}  // namespace

TileDst::TileDst(Dataflow& flow, Findings& findings, const Code& code, DstFormat format)
    : flow_(flow), findings_(findings), code_(code), format_(format) {}

uint32_t TileDst::vector_at(uint32_t address) const {
  return code_.arch == Arch::grayskull ? address / 4 : address / 2;
}

void TileDst::begin_pass() {
  std::erase_if(cells_, [&](const auto& entry) { return is_owned(entry.first); });
}

void TileDst::begin_tile(bool scratch) {
  cells_.clear();
  scratch_ = scratch;
}

TileDst::Cell& TileDst::cell(uint32_t vector) {
  const auto [entry, is_new] = cells_.try_emplace(vector);
  if (is_new && is_owned(vector)) entry->second.value = flow_.load(code_.first_dst_slot + vector, ~code_.dst_mask);
  if (is_new && !is_owned(vector)) entry->second.value = scratch_ ? flow_.constant(0) : flow_.unset(0);
  return entry->second;
}

Word TileDst::read(uint32_t address, const Site& site) {
  const Word value = cell(vector_at(address)).value;
  if (!flow_.nodes()[value.id].maybe_unset) return value;
  return flow_.checked(value, findings_.suspect(site, rows_text(address),
                                                "they lie outside the launch's tiles; is an operand missing?"));
}

void TileDst::write(uint32_t address, Word value, Mask lanes, const Site& site) {
  if (lanes.is_none()) return;
  const uint32_t vector = vector_at(address);
  Cell& target = cell(vector);
  target.value = select(lanes, value, flow_.within(target.value, ~lanes));
  if (is_owned(vector)) {
    if (target.store) flow_.retract(*target.store);
    target.store = flow_.store(code_.first_dst_slot + vector, target.value);
    return;
  }
  findings_.add(
      Diagnostic::Kind::out_of_tile, site, "",
      fmt::format("{} writes {}, outside the launch's tiles (rows 0 to {}); on a card that may be another "
                  "tile's data",
                  describe(site), rows_text(address), code_.dst_slots / vectors_per_tile() * dst_tile_rows - 1));
}

Word TileDst::read_bf16(uint32_t address, const Site& site) {
  return format_ == DstFormat::bf16 ? read(address, site) : from_held(read16(address, site) << 16);
}

Word TileDst::read32(uint32_t address, const Site& site) {
  const uint32_t top = top_row_of(address);
  if (is_32_bit(format_)) return read(wide_row_of(top), site);
  const Word high = read16(top, site) << 16;
  return from_held(high | read16(top + low_half, site));
}

Word TileDst::read16(uint32_t address, const Site& site) {
  switch (format_) {
    case DstFormat::bf16: return to_held(read(address, site)) >> 16;
    case DstFormat::fp16: return fp16_to_held(read(address, site));
    case DstFormat::uint16: return read(address, site);
    default: {
      const Word word = read(wide_row_of(address), site);
      return (address & low_half) != 0 ? word & 0xffff : to_held(word) >> 16;
    }
  }
}

void TileDst::write_bf16(uint32_t address, Word value, Mask lanes, const Site& site) {
  if (format_ == DstFormat::bf16) return write(address, value, lanes, site);
  write16(address, to_held(value) >> 16, lanes, site);
}

void TileDst::write32(uint32_t address, Word value, Mask lanes, const Site& site) {
  const uint32_t top = top_row_of(address);
  if (is_32_bit(format_)) return write(wide_row_of(top), value, lanes, site);
  write16(top, to_held(value) >> 16, lanes, site);
  write16(top + low_half, value & 0xffff, lanes, site);
}

void TileDst::write16(uint32_t address, Word held, Mask lanes, const Site& site) {
  switch (format_) {
    case DstFormat::bf16: return write(address, from_held(held << 16), lanes, site);
    case DstFormat::fp16: return write(address, fp16_from_held(held), lanes, site);
    case DstFormat::uint16: return write(address, held, lanes, site);
    default: {
      const uint32_t row = wide_row_of(address);
      const Word old = cell(vector_at(row)).value;
      const bool low = (address & low_half) != 0;
      write(row, low ? insert(old, held, 0xffff) : insert(old, from_held(held << 16), bf16_mask), lanes, site);
    }
  }
}

}  // namespace sfpusim::sfpu
