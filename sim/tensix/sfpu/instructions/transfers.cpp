// The instructions that move values: to and from Dst, between registers, and across lanes.
#include <fmt/core.h>

#include "arch/mad.hpp"
#include "sim/tensix/sfpu/instructions/instructions.hpp"

namespace sfpusim::sfpu {
namespace {

constexpr uint32_t odd_columns = 2;
constexpr int prng_source = 9;
constexpr int lane_config = 15;

int format_of(const Machine& m, const Action& a) {
  if (a.in.mod != format_of_dst) return a.in.mod;
  if (is_32_bit(m.dst.format())) return format_fp32;
  return m.dst.format() == DstFormat::fp16 ? format_fp16 : format_bf16;
}

Word from_fp16(Machine& m, Word fp16) {
  const Word value = select(equal(fp16 & 0x7c00, 0), spread_fp16(fp16), spread_fp16(fp16) + fp16_rebias);
  const Mask infinite = m.setting(Setting::enable_fp16a_inf) & equal(fp16 & 0x7fff, 0x7fff);
  return select(infinite, (value & sign_mask) | exponent_mask, value);
}

/// Truncates, flushes what is too small and saturates what is too large.
Word to_fp16(Word x) {
  const Word magnitude = (x & ~sign_mask) - fp16_rebias;
  return select(less(magnitude, smallest_normal_bits), 0U, minimum(magnitude >> 13, 0x7fff)) | ((x >> 16) & 0x8000);
}

/// Dst's 8-bit integer: a sign, ten bits of magnitude, and a fixed exponent of 16.
Word from_int8(Word held, uint32_t magnitude_bits) {
  return ((held << 16) & sign_mask) | ((held >> 5) & magnitude_bits);
}
Word to_int8(Word x) { return ((x >> 16) & 0x8000) | ((x & 0x3ff) << 5) | 16; }

// Blackhole keeps the two formats that convert to and from two's complement, but no longer converts.
Word to_twos_complement(const Machine& m, Word x) {
  return m.arch == Arch::wormhole ? select(negative(x), -(x & ~sign_mask), x) : x;
}
Word to_sign_magnitude(const Machine& m, Word x) { return m.arch == Arch::wormhole ? other_sign_form(x) : x; }

Word loaded(Machine& m, const Action& a, uint32_t address) {
  const auto held = [&] { return m.dst.read16(address, a.site); };
  switch (format_of(m, a)) {
    case format_fp16: return from_fp16(m, fp16_from_held(held()));
    case format_bf16: return m.dst.read_bf16(address, a.site);
    case format_int8: return from_int8(held(), m.arch == Arch::wormhole ? 0x7f : 0xff);
    case format_int8_comp: return to_twos_complement(m, from_int8(held(), 0x3ff));
    case format_int16: return insert(held() & 0x7fff, held() << 16, sign_mask);
    case format_uint16:
    case format_lo16: return held();
    case format_hi16: return held() << 16;
    case format_lo16_only: return insert(m.read(a.result), held(), 0xffff);
    case format_hi16_only: return insert(m.read(a.result), held() << 16, bf16_mask);
    case format_zero: return m.flow.constant(0);
    case format_int32_sm: return to_twos_complement(m, m.dst.read32(address, a.site));
    default: return m.dst.read32(address, a.site);
  }
}

/// Returns what an observer should see: the value as stored.
Word store_at(Machine& m, const Action& a, uint32_t address, Word x, Mask lanes) {
  const auto narrow = [&](Word held) {
    m.dst.write16(address, held, lanes, a.site);
    return held;
  };
  const auto wide = [&](Word word) {
    m.dst.write32(address, word, lanes, a.site);
    return word;
  };
  switch (format_of(m, a)) {
    case format_fp16: return from_fp16(m, fp16_from_held(narrow(fp16_to_held(to_fp16(x)))));
    case format_bf16: {
      const bool whole = m.dst.format() == DstFormat::bf16 && m.dst.keeps_low_bits();
      const Word bf16 = flush(x, whole ? ~0U : bf16_mask);
      m.dst.write_bf16(address, bf16, lanes, a.site);
      return bf16;
    }
    // The manual has only Blackhole flushing here, but the vendor's simulator has both chips doing so.
    case format_fp32: return wide(flush(x));
    case format_int8: return from_int8(narrow(to_int8(x)), 0x3ff);
    case format_int8_comp: return to_twos_complement(m, from_int8(narrow(to_int8(to_sign_magnitude(m, x))), 0x3ff));
    case format_int16: return insert(narrow(insert(x & 0x7fff, x >> 16, 0x8000)) & 0x7fff, x, sign_mask);
    case format_uint16:
    case format_lo16_only: return narrow(x & 0xffff);
    case format_hi16_only: return narrow(x >> 16);
    case format_zero: return narrow(m.flow.constant(0));
    case format_hi16: return wide(from_held(x));
    case format_lo16: return wide(from_held((x << 16) | (x >> 16)));
    case format_int32_sm: return wide(to_sign_magnitude(m, x));
    default: return wide(x);
  }
}

void store_grayskull(Machine& m, const Action& a) {
  constexpr int raw = 2;
  const Word x = m.read(a.result);
  const Word value = a.in.mod == raw ? from_held(x << (16 - grayskull_shift))
                                     : x & (m.dst.keeps_low_bits() ? grayskull_mask : bf16_mask);
  m.dst.write_bf16(a.address, value, m.enabled(), a.site);
  m.stored(value, m.enabled());
}

void check_width(Machine& m, const Action& a) {
  const int format = a.in.mod;
  if (format == format_of_dst || format > format_fp32 || m.dst.suits(format == format_fp32)) return;
  m.findings.add(Diagnostic::Kind::undefined, a.site, "format",
                 fmt::format("{} writes {}, but Dst is {} bits wide, so the values land in the wrong rows or halves; "
                             "store in Dst's own format (Mod0 0, or a plain vFloat)",
                             describe(a.site), std::array{"float16", "bfloat16", "float32"}[format - format_fp16],
                             format == format_fp32 ? 16 : 32));
}

Mask transferred_lanes(Machine& m, const Action& a, Setting block) {
  return (a.in.mod == format_int32_all ? m.flow.lanes(true) : m.enabled()) & ~m.setting(block);
}

Mask odd_lanes(Machine& m, const Action& a, Setting exchange) {
  return (a.address & odd_columns) != 0 ? m.flow.lanes(true) : m.setting(exchange);
}

Word special_register(Machine& m, int index) {
  if (index <= misc_config) return m.macro_config(index);
  if (index == prng_source) return m.next_random();
  return index == lane_config ? m.registers.lane_config : m.flow.constant(0);
}

/// The 32 lanes are four rows of eight.
Word row_everywhere(Machine& m, Word x, uint32_t row) { return shuffle(x, (m.lane & 7) | (row * 8)); }
Word rotated_right(Machine& m, Word x) { return shuffle(x, insert(m.lane, m.lane - 1, 7)); }

Word last_rotated(Machine& m, const Action& a) {
  const Word value = m.registers.last_rotated;
  if (!m.flow.nodes()[value.id].maybe_unset) return value;
  return m.flow.checked(value, m.findings.suspect(a.site, "the last rotated value",
                                                  "Wormhole shifts that in where zero was meant, so first rotate L9 "
                                                  "with SFPSHFT2's mode 3"));
}

Word combined_setting(const Action& a, Word old, Word value) {
  switch (a.in.mod & 6) {
    case 2: return old | value;
    case 4: return old & value;
    case 6: return old ^ value;
    default: return value;
  }
}

/// The lanes in which SFPSWAP puts the smaller value in VD.
Mask minimum_lanes(Machine& m, int mode) {
  constexpr std::array<uint32_t, 9> rows{0, 0b1111, 0b0011, 0b0101, 0b1001, 0b0001, 0b0010, 0b0100, 0b1000};
  if (mode == 1 || mode >= static_cast<int>(rows.size())) return m.flow.lanes(mode == 1);
  return bit(m.flow.constant(rows[mode]), m.lane >> 3);
}

}  // namespace

void load(Machine& m, const Action& a) {
  if (m.arch == Arch::grayskull) return m.write(a.result, m.dst.read_bf16(a.address, a.site));
  const Mask lanes = transferred_lanes(m, a, Setting::block_sfpu_rd_from_dest);
  const Mask odd = odd_lanes(m, a, Setting::dest_rd_col_exchange);
  Word value = loaded(m, a, odd.is_all() ? a.address | odd_columns : a.address);
  if (!odd.is_all() && !odd.is_none()) value = select(odd, loaded(m, a, a.address | odd_columns), value);
  m.write(a.result, value, lanes);

  const Mask indexed = m.setting(Setting::enable_dest_index) & m.setting(Setting::capture_default_dest_index);
  if (a.result < 4 && !indexed.is_none()) {
    m.write(a.result + 4, (m.lane << 1) + select(odd, 1U, 0U) + m.dst.row_number(a.address) * dst_columns,
            lanes & indexed);
  }
}

void store(Machine& m, const Action& a) {
  if (m.arch == Arch::grayskull) return store_grayskull(m, a);
  const Mask lanes = transferred_lanes(m, a, Setting::block_dest_wr_from_sfpu);
  const Mask odd = odd_lanes(m, a, Setting::dest_wr_col_exchange);
  const Word x = a.in.mod == format_zero ? m.flow.constant(0) : m.read(a.result, lanes);
  m.check_origin();
  check_width(m, a);
  if (!odd.is_none()) store_at(m, a, a.address | odd_columns, x, lanes & odd);
  m.stored(store_at(m, a, a.address, x, lanes & ~odd), lanes);
}

void load_immediate(Machine& m, const Action& a) {
  const Word half = a.argument >= 0 ? m.argument(a.argument) & 0xffff : m.flow.constant(a.in.imm);
  const bool grayskull = m.arch == Arch::grayskull;
  const uint32_t integer_shift = grayskull ? grayskull_shift : 0;
  if (!grayskull && a.in.mod == 8) return m.write(a.result, insert(m.read(a.result), half << 16, bf16_mask));
  if (!grayskull && a.in.mod == 10) return m.write(a.result, insert(m.read(a.result), half, 0xffff));
  switch (a.in.mod) {
    case 0: return m.write(a.result, half << 16);
    case 1: return m.write(a.result, spread_fp16(half) + fp16_rebias);  // Zero is not a special case.
    case 2: return m.write(a.result, half << integer_shift);
    case 4: return m.write(a.result, shift_right_signed(half << 16, 16 - integer_shift));
    default: refuse(a.site, fmt::format("SFPLOADI has no mode {} on {}", a.in.mod, name(m.arch)));
  }
}

void move(Machine& m, const Action& a) {
  constexpr int negates = 1;
  constexpr int every_lane = 2;
  constexpr int from_special = 8;
  if (has(a, from_special)) return m.write(a.result, special_register(m, a.in.vc));
  const Mask lanes = a.in.mod == every_lane ? m.flow.lanes(true) : m.enabled();
  m.write(a.result, m.read(a.in.vc, lanes) ^ (has(a, negates) ? sign_mask : 0), lanes);
}

// Values and flags both come from the first row of lanes, and go to all four.
void configure(Machine& m, const Action& a) {
  constexpr int immediate = 1;
  constexpr int immediate_is_lane_mask = 8;
  constexpr std::array<uint32_t, 4> default_constants{bits_of(-1), bits_of(0x1p-9F), 0xbf2c'c4c7, 0xbeb0'8ff9};
  Registers& r = m.registers;
  Mask lanes = negative(row_everywhere(m, m.flow.word_of(r.predicate.flag | ~r.predicate.in_use), 0));
  if (has(a, immediate_is_lane_mask) && (a.in.imm & 0x5555) != 0x5555) {
    lanes = lanes & bit(m.flow.constant(a.in.imm), (m.lane & 7) << 1);
  }
  const auto l0 = [&] { return row_everywhere(m, m.read(0, m.flow.lanes(true)), 0); };
  const auto value = [&] { return has(a, immediate) ? m.flow.constant(a.in.imm) : l0(); };

  const int target = a.in.vd;
  if (target <= misc_config) {
    Word given = target < first_sequence ? l0() : value();
    if (target == misc_config && (a.in.mod & 6) != 0) given = combined_setting(a, m.macro_config(target), given);
    m.write_macro_config(target, target == misc_config ? given & 0xfff : given, lanes);
  } else if (target == lane_config) {
    const Word changed =
        insert(r.lane_config, combined_setting(a, r.lane_config, value()), has(a, immediate) ? 0xffff : 0x3'ffff);
    r.lane_config = select(lanes, changed, r.lane_config);
  } else if (target >= 11) {
    m.write_constant(target, has(a, immediate) ? m.flow.constant(default_constants[target - 11]) : l0(), lanes);
  }
}

// It compares on its first cycle and moves on its second, by when an earlier two-cycle result has arrived.
void swap_registers(Machine& m, const Action& a) {
  Mask swapped = m.flow.lanes(true);
  if (a.in.mod != 0) {
    const Word vc = m.read(a.in.vc);
    const Mask smaller = less_sign_magnitude(vc, m.read(a.in.vb));
    swapped = smaller ^ ~minimum_lanes(m, a.in.mod) ^ m.setting(Setting::exchange_srcb_srcc);
  }
  const auto exchange = [&](int vb, int vc, int vd, Mask in_mode, int writable) {
    if (in_mode.is_none()) return;
    const Mask lanes = m.enabled() & in_mode;
    const Word from_vb = m.flow.within(m.settled(vb), lanes);
    const Word from_vc = m.flow.within(m.settled(vc), lanes);
    if (vd < writable || vd == macro_lreg) m.write(vd, select(swapped, from_vc, from_vb), lanes);
    if (vc < writable) m.write(vc, select(swapped, from_vb, from_vc), lanes);
  };
  // With index tracking, L4 to L7 follow the values in L0 to L3.
  const Mask indexed = m.setting(Setting::enable_dest_index);
  exchange(a.in.vb, a.in.vc, a.result, ~indexed, 8);
  exchange(a.in.vb, a.in.vc, a.result, indexed, 4);
  exchange(4 + a.in.vd % 4, 4 + a.in.vc % 4, 4 + a.in.vd % 4, indexed, 8);
}

void transpose(Machine& m) {
  for (const int base : {0, 4}) {
    std::array<Word, 4> old;
    for (int i = 0; i < 4; ++i) old[i] = m.read_to_move(base + i);
    for (int i = 0; i < 4; ++i) {
      Word value = row_everywhere(m, old[0], i);
      for (int row = 1; row < 4; ++row) value = select(equal(m.lane >> 3, row), row_everywhere(m, old[row], i), value);
      m.write(base + i, value);
    }
  }
}

void move_across_lanes(Machine& m, const Action& a) {
  const auto rotated_vc = [&] { return rotated_right(m, m.read(a.in.vc, m.flow.lanes(true))); };
  const auto remembered = [&](Word rotated) { return m.registers.last_rotated = rotated; };
  const auto pass_down = [&](Word into_l3) {
    const std::array values{m.read_to_move(1), m.read_to_move(2), m.read_to_move(3), into_l3};
    for (int i = 0; i < 4; ++i) m.write(i, values[i]);
  };
  switch (a.in.mod) {
    case 0: return pass_down(m.flow.constant(0));
    case 1: return pass_down(select(less(m.lane, 24), shuffle(m.read_to_move(0), m.lane + 8), 0U));
    case 2: return pass_down(remembered(rotated_vc()));
    case 3: return m.write(a.result, remembered(rotated_vc()));
    default: {
      const Word shifted_in = m.arch == Arch::wormhole ? last_rotated(m, a) : m.flow.constant(0);
      m.write(a.result, select(equal(m.lane & 7, 0), shifted_in, rotated_vc()));
    }
  }
}

}  // namespace sfpusim::sfpu
