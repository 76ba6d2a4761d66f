// What passes between the packers and software apart from tiles: PACR_SETREG, SETDMAREG's signals and TDMA-RISC.
#include <algorithm>
#include <cstring>

#include "arch/config/pack.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/pack/packers.hpp"

namespace sfpusim::tensix {
namespace {

constexpr uint32_t tdma_base = 0xffb1'1000;

/// Offsets in TDMA-RISC. Bits 9:8 choose a packer, and for the first two bits 7:6 choose a thread.
enum TdmaRegister : uint8_t {
  packed_size = 0x18,
  total_packed_size = 0x1c,
  all_zero_flags = 0x20,
  last_scaler = 0x28,
  queued_size = 0x30,
  queued_zero_flags = 0x34,
  queue_status = 0x38,
  first_scalers = 0x3c,
};

/// SETDMAREG's InputSource.
enum Signal : uint8_t {
  tile_sizes,
  zero_flags,
  first_header,
  first_histogram = 6,
  first_zero_flags = 8,
  largest_exponent
};

uint32_t pop_zero_flags(packing::TileSizes& sizes) {
  if (sizes.queued == 0) return 0;
  const uint32_t flags = sizes.queue[0].all_zero_rows;
  std::shift_left(sizes.queue.begin(), sizes.queue.end(), 1);
  --sizes.queued;
  return flags;
}

}  // namespace

void Packers::set_register(uint32_t word, const Context& context) {
  const bool blackhole = context.arch() == Arch::blackhole;
  if (blackhole && bit_set(word, 22)) {
    const uint32_t shift = bit_set(word, 2) ? 16 : 0;
    register_value_ = (register_value_ & ~(0xffffU << shift)) | bit_field(word, 18, 3) << shift;
    return;
  }
  if (!bit_set(word, 1)) return;
  for (packing::Packer& packer : packers_) packer.output.close(packer.conversion, context);
  if (!bit_set(word, 23)) return;

  const uint32_t choice = blackhole ? bit_field(word, 9, 8) : bit_field(word, 22, 22);
  if (choice > 1)
    return context.warn(Diagnostic::Kind::undefined, "PACR_SETREG's last two addresses are not documented");
  const uint32_t address = 0xffb0'0000 | (register_addresses_ >> (20 + 2 * choice) & 3) << 18 |
                           bit_field(word, 7, 2) << 12 | (register_addresses_ >> 10 * choice & 0x3ff) << 2;
  const uint32_t size_class = context.read(config::pack::output_format) % 4;
  const uint32_t scaler = (size_class == 3 ? last_scaler_ >> 16 : first_scalers_ >> 9 * size_class) & 0x1ff;
  const uint32_t count = bit_field(word, 21, 12);
  if (address < tdma_base) {
    context.warn(Diagnostic::Kind::undefined, "PACR_SETREG's address is below the registers that it can write");
  } else if (address < 0xffb8'0000) {
    context.surroundings.write_register(address,
                                        blackhole ? register_value_ : count | (count * scaler & 0x1'ffff) << 12);
  }
}

std::array<uint32_t, 4> Packers::signals(uint32_t word, const Context& context) {
  const uint32_t signal = bit_field(word, 14, 11);
  const uint32_t which = bit_field(word, 18, 15);
  const uint32_t thread = context.thread_number;
  std::array<uint32_t, 4> values{};
  for (uint32_t i = 0; i < packers_.size(); ++i) {
    packing::Packer& packer = packers_[i];
    const uint32_t flags = packer.output.all_zero_rows();
    if (signal == tile_sizes) {
      values[i] = uint32_t{packer.sizes.total[thread]} << 16 | packer.sizes.last_for(thread);
    } else if (signal == zero_flags) {
      values[i] = flags;
    } else if (signal == first_header + i) {
      const packing::Conversion how = packing::resolve_conversion(context, i);
      const uint32_t format = static_cast<uint32_t>(how.output) | (how.compresses ? 0 : 16);
      values = {(packer.sizes.last_for(thread) + 1) & 0xffff, format << 16, flags, 0};
    } else if (signal / 2 == first_histogram / 2 && i == which % 4) {
      std::memcpy(values.data(), &packer.seen.histogram[signal % 2 * sizeof values], sizeof values);
    } else if (signal == first_zero_flags) {
      values[0] |= (flags & 1) << i;
      if ((which >> i & 1) != 0) packer.sizes.total = {};
    }
  }
  if (signal == largest_exponent) values[0] = std::ranges::max(packers_[0].seen.largest) >> 7;
  return values;
}

void Packers::read_state(uint32_t word, const Context& context) {
  const std::array<uint32_t, 4> values = signals(word, context);
  const uint32_t from = bit_field(word, 10, 8);
  const uint32_t to = bit_field(word, 6, 0);
  const auto merge = [&](uint32_t gpr, uint32_t value, uint32_t mask) {
    context.thread.gpr[gpr] = (context.thread.gpr[gpr] & ~mask) | (value & mask);
  };
  const uint32_t size = bit_field(word, 23, 22);
  if (size == 0) return merge(to / 2, values[from / 2] >> from % 2 * 16 << to % 2 * 16, 0xffffU << to % 2 * 16);
  if (size == 1) return merge(to / 2, values[from / 2], ~0U);
  constexpr std::array<uint32_t, 4> header_fields{0xffff, 0xff'0000, ~0U, 0};
  for (uint32_t i = 0; i < values.size(); ++i) merge(to / 8 * 4 + i, values[i], size == 2 ? ~0U : header_fields[i]);
}

uint32_t Packers::read_tdma_register(uint32_t address) {
  const uint32_t offset = address - tdma_base;
  if (offset == last_scaler) return last_scaler_;
  if (offset == first_scalers || offset == 0x100 + first_scalers) return first_scalers_;
  if (offset == queue_status) {
    uint32_t status = register_addresses_ << 8;
    for (uint32_t i = 0; i < packers_.size(); ++i) {
      const packing::TileSizes& sizes = packers_[i].sizes;
      status |= (sizes.queued == 0 ? 1 : sizes.queued == sizes.queue.size() ? 2 : 0) << 2 * i;
    }
    return status;
  }
  const uint32_t thread = bit_field(offset, 7, 6);
  if (offset >> 8 >= packers_.size() || thread >= thread_count) return 0;
  packing::Packer& packer = packers_[offset >> 8];
  if (offset % 64 == packed_size) return packer.sizes.last_for(thread);
  if (offset % 64 == total_packed_size) return packer.sizes.total[thread];
  switch (offset % 256) {
    case all_zero_flags: return packer.output.all_zero_rows();
    case queued_size: return packer.sizes.queued == 0 ? 0 : packer.sizes.queue[0].size;
    case queued_zero_flags: return pop_zero_flags(packer.sizes);
    default: return 0;
  }
}

void Packers::write_tdma_register(uint32_t address, uint32_t value) {
  const uint32_t offset = address - tdma_base;
  if (offset == last_scaler) last_scaler_ = value & 0x1ff'007f;
  if (offset == first_scalers || offset == 0x100 + first_scalers) first_scalers_ = bit_field(value, 26, 0);
  if (offset == queue_status) register_addresses_ = value;
  if (offset >> 8 >= packers_.size()) return;
  if (offset % 256 == queued_zero_flags) pop_zero_flags(packers_[offset >> 8].sizes);
  if (offset % 64 != total_packed_size || bit_field(offset, 7, 6) >= thread_count) return;
  for (uint32_t i = 0; i < packers_.size(); ++i) {
    if ((value >> (16 + i) & 1) == 0) continue;
    packers_[i].sizes.total = {};
    packers_[i].offset = value;
  }
}

}  // namespace sfpusim::tensix
