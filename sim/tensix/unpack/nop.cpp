#include "sim/tensix/unpack/nop.hpp"

#include <array>

#include "arch/config/unpack.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::tensix {
namespace {

/// The matrix unit takes the lowest value for -infinity.
constexpr uint32_t lowest_src_value = held_to_src(0x7'ffff);

UnpackNop clearing_nop(bool waits_for_own, bool both_banks, uint32_t value, bool flips) {
  return {waits_for_own ? UnpackNop::Wait::own_bank : UnpackNop::Wait::matrix_bank,
          both_banks ? UnpackNop::Clear::both_banks : UnpackNop::Clear::own_bank, value, flips};
}

UnpackNop stream_nop(uint32_t messages) {
  return {.write = messages != 0 ? UnpackNop::Write::named_stream : UnpackNop::Write::configured_stream};
}

UnpackNop wormhole_nop(uint32_t word, const Context& context) {
  switch (word & 7) {
    case 0: return stream_nop(0);
    case 1:
    case 5: {
      const bool lowest = bit_set(word, 2) && !bit_set(word, 23);  // SrcB only ever gets zeros.
      return clearing_nop(bit_set(word, 4), bit_set(word, 3), lowest ? lowest_src_value : 0, bit_set(word, 6));
    }
    case 3: return stream_nop(bit_field(word, 14, 4));
    case 4: return {.write = UnpackNop::Write::any_register};
    case 6: context.warn(Diagnostic::Kind::undefined, "UNPACR_NOP has no mode 6"); return {};
    case 7: return {.flips = true};
    default: return {};
  }
}

UnpackNop blackhole_clear(uint32_t word, const Context& context) {
  constexpr std::array<uint32_t, 4> ones{15 << 23, 127 << 23, 16 << 23 | 1 << 13};  // As fp16, bf16 and int8.
  const uint32_t one_format = bit_field(word, 7, 6);
  const uint32_t configured =
      context.read(config::unpack::clear_value, bit_field(word, 23, 23) * config::unpack::clear_value_words);
  // The configured value is taken to be in the register's own order, which no documentation says.
  const std::array values{0U, lowest_src_value, ones[one_format], held_to_src(configured)};
  const uint32_t which = bit_field(word, 3, 2);
  UnpackNop nop = clearing_nop(bit_set(word, 5), bit_set(word, 4), values[which], bit_set(word, 8));
  if (which == 2 && one_format == 3) return {.wait = nop.wait, .flips = true};
  return nop;
}

UnpackNop blackhole_nop(uint32_t word, const Context& context) {
  switch (word & 3) {
    case 0: return stream_nop(0);
    case 1: return blackhole_clear(word, context);
    case 2: return {};
    default:
      return bit_set(word, 2) ? UnpackNop{.write = UnpackNop::Write::any_register}
                              : stream_nop(bit_field(word, 14, 12));
  }
}

}  // namespace

UnpackNop resolve_unpack_nop(uint32_t word, const Context& context) {
  return context.arch() == Arch::blackhole ? blackhole_nop(word, context) : wormhole_nop(word, context);
}

void clear_src(const UnpackNop& nop, Src& src) {
  if (nop.clear != UnpackNop::Clear::none) src.for_unpacker().fill(nop.value);
  if (nop.clear == UnpackNop::Clear::both_banks) src.banks[src.unpacker_bank ^ 1].fill(nop.value);
}

}  // namespace sfpusim::tensix
