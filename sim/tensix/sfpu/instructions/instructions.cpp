// The integer and bit-field instructions, and the dispatch to all the others.
//
// A Grayskull register sits in the top 19 bits of a word. Floats then have fp32's layout, and integers differ from the
// later chips' only by a shift.
#include "sim/tensix/sfpu/instructions/instructions.hpp"

#include "arch/mad.hpp"

namespace sfpusim::sfpu {
namespace {

constexpr int immediate = 1;
constexpr int invert_flag = 8;

uint32_t integer_shift(const Machine& m) { return m.arch == Arch::grayskull ? grayskull_shift : 0; }
uint32_t register_bits(const Machine& m) { return ~0U << integer_shift(m); }

/// SFPIADD, SFPEXEXP and SFPLZ may set the flag, and then may invert it whether they set it or not.
void update_flag(Machine& m, const Action& a, bool sets, Mask condition) {
  if (a.in.vd >= 8 || (!sets && !has(a, invert_flag))) return;
  const Mask flag = sets ? condition : m.registers.predicate.flag;
  m.write_flag(has(a, invert_flag) ? ~flag : flag);
}

void add_integers(Machine& m, const Action& a) {
  constexpr int subtracts = 2;
  constexpr int leaves_flag = 4;
  Word sum = m.read(a.in.vc);
  if (has(a, immediate)) {
    sum = sum + (static_cast<uint32_t>(a.in.imm) << integer_shift(m));
  } else {
    sum = has(a, subtracts) ? sum - m.read(a.in.vb) : sum + m.read(a.in.vb);
  }
  m.write(a.result, sum);
  update_flag(m, a, !has(a, leaves_flag), negative(sum));
}

void extract_exponent(Machine& m, const Action& a) {
  constexpr int biased = 1;
  const Word exponent = (((m.read(a.in.vc) >> 23) & 0xff) - (has(a, biased) ? 0 : 127)) << integer_shift(m);
  m.write(a.result, exponent);
  update_flag(m, a, has(a, 2), negative(exponent));
}

void count_leading_zeros(Machine& m, const Action& a) {
  constexpr int without_sign = 4;
  const Word x = m.read(a.in.vc) & (has(a, without_sign) ? ~sign_mask : ~0U);
  m.write(a.result, leading_zeros(x | ~register_bits(m)) << integer_shift(m));
  update_flag(m, a, has(a, 2), ~equal(x, 0));
}

/// Left, or right by a negative amount.
Word shifted(Word x, Word amount, bool arithmetic) {
  return select(negative(amount), arithmetic ? shift_right_signed(x, -amount) : x >> -amount, x << amount);
}

Word shift(Machine& m, const Action& a) {
  constexpr int arithmetic = 2;
  constexpr int shifts_vc = 4;
  const Word x = m.read(has(a, immediate) && has(a, shifts_vc) ? a.in.vc : a.in.vb);
  const Word amount =
      has(a, immediate) ? m.flow.constant(a.in.imm) : shift_right_signed(m.read(a.in.vc), integer_shift(m));
  return shifted(x, amount, has(a, arithmetic)) & register_bits(m);
}

void shift_or_shuffle(Machine& m, const Action& a) {
  constexpr int by_register = 5;
  constexpr int by_immediate = 6;
  if (a.in.mod < by_register) return move_across_lanes(m, a);
  if (a.in.mod > by_immediate) refuse(a.site, "SFPSHFT2 has modes 0 to 6 only");
  const Word amount = a.in.mod == by_register ? m.read(a.in.vc) : m.flow.constant(a.in.imm);
  m.write(a.result, shifted(m.read(a.in.vb), amount, false));
}

Word absolute(Machine& m, const Action& a) {
  const Word x = m.read(a.in.vc);
  if (a.in.mod == 0) return select(negative(x), -x, x);
  const Word magnitude = x & ~sign_mask;
  if (m.arch == Arch::grayskull) return magnitude;
  return select(less(magnitude, exponent_mask + 1), magnitude, x);  // A NaN keeps its sign.
}

Word scale_by_power_of_two(Machine& m, const Action& a) {
  constexpr int adds = 1;
  const Word x = m.read(a.in.vc);
  const uint32_t exponent = static_cast<uint32_t>(a.in.imm) << 23;
  if (!has(a, adds)) return insert(x, exponent, exponent_mask);
  const Word scaled = insert(x, x + exponent, exponent_mask);
  return m.arch == Arch::grayskull ? scaled : select(equal(x & exponent_mask, exponent_mask), x, scaled);
}

Word new_exponent(Machine& m, const Action& a) {
  constexpr int from_exponent = 2;
  if (has(a, immediate)) return m.flow.constant(a.in.imm << 23);
  return has(a, from_exponent) ? m.read(a.in.vb) : m.read(a.in.vb) << (23 - integer_shift(m));
}

Word new_mantissa(Machine& m, const Action& a) {
  const bool grayskull = m.arch == Arch::grayskull;
  if (has(a, immediate)) return m.flow.constant(a.in.imm << (grayskull ? grayskull_shift : 11));
  // Grayskull takes the register's top ten bits by mistake, and kernels shift to suit.
  return grayskull ? (m.read(a.in.vb) >> 9) & grayskull_mask : m.read(a.in.vb);
}

Word new_sign(Machine& m, const Action& a) {
  return has(a, immediate) ? m.flow.constant(a.in.imm != 0 ? sign_mask : 0) : m.read(a.in.vb);
}

}  // namespace

void carry_out(Machine& m, const Action& action) {
  using enum Opcode;
  const Action& a = action;
  const auto vb = [&] { return m.read(a.in.vb); };
  const auto vc = [&] { return m.read(a.in.vc); };
  const auto result = [&](Word value) { m.write(a.result, value); };
  switch (a.in.opcode) {
    case sfpload:
    case sfploadmacro: return load(m, a);
    case sfploadi: return load_immediate(m, a);
    case sfpstore: return store(m, a);
    case sfpmov: return move(m, a);
    case sfpconfig: return configure(m, a);
    case sfpswap: return swap_registers(m, a);
    case sfptransp: return transpose(m);

    case sfpmad:
    case sfpadd:
    case sfpmul: return multiply_add(m, a);
    case sfpaddi: return add_immediate(m, a);
    case sfpmuli: return multiply_immediate(m, a);
    case sfpmul24: return multiply_integers(m, a);
    case sfplut: return lut8(m, a);
    case sfplutfp32: return lut32(m, a);
    case sfparecip: return approximate(m, a);
    case sfpstochrnd: return round_stochastic(m, a);
    case sfpcast: return cast(m, a);

    case sfpiadd: return add_integers(m, a);
    case sfpshft: return result(shift(m, a));
    case sfpshft2: return shift_or_shuffle(m, a);
    case sfplz: return count_leading_zeros(m, a);
    case sfpabs: return result(absolute(m, a));
    case sfpand: return result(vb() & vc());
    case sfpor: return result(vb() | vc());
    case sfpxor: return result(vb() ^ vc());
    case sfpnot: return result(vc() ^ register_bits(m));

    case sfpexexp: return extract_exponent(m, a);
    case sfpexman: return result(insert(vc(), has(a, 1) ? 0 : smallest_normal_bits, ~fraction_mask));
    case sfpdivp2: return result(scale_by_power_of_two(m, a));
    case sfpsetexp: return result(insert(vc(), new_exponent(m, a), exponent_mask));
    case sfpsetman: return result(insert(vc(), new_mantissa(m, a), fraction_mask));
    case sfpsetsgn: return result(insert(vc(), new_sign(m, a), sign_mask));

    case sfpsetcc: return set_flags(m, a);
    case sfpencc: return enable_flags(m, a);
    case sfpcompc: return complement_flags(m);
    case sfppushc: return push_flags(m, a);
    case sfppopc: return pop_flags(m, a);
    case sfple:
    case sfpgt: return compare(m, a);
    default: return;
  }
}

}  // namespace sfpusim::sfpu
