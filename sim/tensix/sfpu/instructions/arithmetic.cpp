// The instructions of the MAD sub-unit, and those that round or estimate.
#include <span>

#include "arch/mad.hpp"
#include "sim/tensix/sfpu/instructions/instructions.hpp"
#include "sim/tensix/sfpu/instructions/traits.hpp"

namespace sfpusim::sfpu {
namespace {

constexpr int negate_va = 1;
constexpr int negate_vc = 2;
constexpr int keeps_sign = 4;
constexpr int lut_input = 3;
constexpr int index_lreg = 7;

Word read_va(Machine& m, const Action& a) {
  if (!has(a, indirect_va)) return m.read(a.in.va);
  const Word index = m.read(index_lreg) & 15;
  Word value = m.flow.constant(0);
  for (int lreg = 0; lreg < 16; ++lreg) {
    const Mask chosen = equal(index, lreg);
    if (!chosen.is_none()) value = select(chosen, m.read_indirectly(lreg, m.enabled()), value);
  }
  return value;
}

void write_vd(Machine& m, const Action& a, Word value) {
  if (!has(a, indirect_vd) || a.result == macro_lreg) return m.write(a.result, value);
  const Word index = m.read(index_lreg) & 15;
  for (int lreg = 0; lreg < 8; ++lreg) {
    const Mask chosen = equal(index, lreg);
    if (!chosen.is_none()) m.write(lreg, value, m.enabled() & chosen);
    // Whether L7 is known must not decide which registers count as set.
    if (chosen.is_none()) m.usage.write(lreg, false);
  }
}

/// The low bits of the mode negate on Blackhole, and on Grayskull add a half.
Word negated_if(const Machine& m, const Action& a, int mode_bit, Word x) {
  return m.arch == Arch::blackhole && has(a, mode_bit) ? x ^ sign_mask : x;
}

Word mad(Machine& m, const Action& action, Word a, Word b, Word c) {
  if (m.arch != Arch::grayskull) return m.flow.mad(a, b, c, m.enabled());
  const float offset = std::array{0.0F, 0.5F, 0.0F, -0.5F}[action.in.mod & 3];
  return m.flow.apply(VectorOp::mad_grayskull, a, b, c, bits_of(offset));
}

Word bf16_immediate(Machine& m, const Action& a) { return m.flow.constant(static_cast<uint32_t>(a.in.imm) << 16); }

/// What SFPMUL24 does with a non-zero VC, as a side effect of sharing the floating-point adder.
Word with_stray_addend(Word product, Word c) {
  const Word exponent = (c >> 23) & 0xff;
  const Word scale = select(less(exponent, 129), 129, exponent);
  const Word places = scale - exponent;
  const Word addend = insert(c, smallest_normal_bits, ~fraction_mask) << 3;
  const Word kept = addend >> places;
  const Word aligned = product >> (scale - 129);
  const Word sticky = select(less((kept << places) ^ addend, 0x10000), 0U, 0x10000);
  return select(equal(exponent, 0), product,
                select(equal(kept, 0), aligned, (aligned + kept + sticky) & fraction_mask));
}

Word high_product(Word a, Word b) {
  const Word a_low = a & 0xfff;
  const Word b_low = b & 0xfff;
  const Word a_high = (a >> 12) & 0x7ff;
  const Word b_high = (b >> 12) & 0x7ff;
  const Word middle = a_high * b_low + a_low * b_high + ((a_low * b_low) >> 12);
  return ((a_high * b_high) << 1) + (middle >> 11);
}

/// A sign, three bits of negative exponent and four of fraction; all ones is zero.
Word from_lut8(Word byte) {
  const Word magnitude = (((byte & 0x7f) ^ 0x70) << 19) + (120 << 23);
  return flush(select(equal(byte & 0xff, 0xff), 0U, magnitude | ((byte << 24) & sign_mask)));
}

/// An fp16 with no denormals, in which the largest exponent means zero.
Word from_lut16(Word half) {
  return select(equal(half & 0x7c00, 0x7c00), 0U, spread_fp16(half) + fp16_rebias) | ((half << 16) & sign_mask);
}

struct Segment {
  float start;
  Word slope;
  Word intercept;
};

void evaluate_segments(Machine& m, const Action& a, std::span<const Segment> segments) {
  const Word x = m.read(lut_input);
  const Word magnitude = x & ~sign_mask;
  Word slope = segments[0].slope;
  Word intercept = segments[0].intercept;
  for (const Segment& segment : segments.subspan(1)) {
    const Mask below = less(magnitude, bits_of(segment.start));
    slope = select(below, slope, segment.slope);
    intercept = select(below, intercept, segment.intercept);
  }
  const Word y = mad(m, a, slope, magnitude, intercept);
  write_vd(m, a, has(a, keeps_sign) ? insert(y, x, sign_mask) : y);
}

Word reciprocal_estimate(Word magnitude) {
  const Word fraction = magnitude.flow->apply(VectorOp::estimate, (magnitude >> 16) & (reciprocal_entries - 1));
  const Word estimate = (-(magnitude & exponent_mask) + (253 << 23)) | fraction;
  return select(less(magnitude, smallest_normal_bits), exponent_mask, select(less(magnitude, 253 << 23), estimate, 0U));
}

Word exponential_estimate(Word magnitude) {
  const Word index = (magnitude >> 16) + (reciprocal_entries - (first_exponential_input >> 16));
  Word top = select(less(magnitude, bits_of(2)), magnitude.flow->apply(VectorOp::estimate, index), bits_of(4));
  top = select(less(magnitude, first_exponential_input), 0x3f81'0000, top);
  return select(less(magnitude, smallest_normal_bits), bits_of(1), insert(top, magnitude, 0xffff));
}

/// A 23-bit fraction from which a value rounds up. The PRNG steps even when it is not used.
Word rounding_threshold(Machine& m, const Action& a) {
  constexpr int nearest = 0;
  constexpr int toward_zero = 2;
  const Word random = m.next_random();
  if (a.in.rounding == nearest) return m.flow.constant(0x40'0000);
  return a.in.rounding == toward_zero ? m.flow.constant(fraction_mask) : random & fraction_mask;
}

Word narrowed_float(Word x, Word threshold, uint32_t dropped_bits) {
  const Word increment = -(threshold >> (23 - dropped_bits)) + (1U << dropped_bits);
  return x.flow->apply(VectorOp::round_float, x, increment, ~0U << dropped_bits);
}

Word narrowed_integer(Machine& m, const Action& a, Word x, Word threshold, bool is_signed) {
  constexpr int immediate = 8;
  const Word places = has(a, immediate) ? m.flow.constant(a.in.imm) : m.read(a.in.vb);
  const Word magnitude = x & ~sign_mask;
  const Word fraction = ((magnitude << (places ^ 31)) >> 8) & fraction_mask;
  const uint32_t limit = is_signed ? 127 : 255;
  const Word whole = minimum(magnitude >> places, limit);
  const Word rounded = minimum(select(less(fraction, threshold), whole, whole + 1), limit);
  return is_signed ? select(equal(rounded, 0), 0U, insert(rounded, x, sign_mask)) : rounded;
}

Word stochastic_float(Machine& m, Word x) {
  const Word magnitude = x & ~sign_mask;
  const Word zeros = leading_zeros(magnitude);
  const Word normalised = magnitude << zeros;
  const Word truncated = ((-zeros + 157) << 23) + (normalised >> 8);
  const Word rounded = select(less((m.next_random() >> 9) & 0xfe, normalised & 0xfe), truncated + 1, truncated);
  return select(equal(magnitude, 0), x, insert(rounded, x, sign_mask));
}

}  // namespace

void multiply_add(Machine& m, const Action& a) {
  const Word va = negated_if(m, a, negate_va, read_va(m, a));
  const Word vb = m.read(a.in.vb);
  write_vd(m, a, mad(m, a, va, vb, negated_if(m, a, negate_vc, m.read(a.in.vc))));
}

void add_immediate(Machine& m, const Action& a) {
  const Word vc = negated_if(m, a, negate_vc, m.read(a.in.vc));
  write_vd(m, a, mad(m, a, bf16_immediate(m, a), m.flow.constant(bits_of(1)), vc));
}

void multiply_immediate(Machine& m, const Action& a) {
  const Word vc = negated_if(m, a, negate_vc, m.read(a.in.vc));
  write_vd(m, a, mad(m, a, bf16_immediate(m, a), vc, m.flow.constant(0)));
}

void multiply_integers(Machine& m, const Action& a) {
  constexpr int upper = 1;
  const Word va = read_va(m, a);
  const Word vb = m.read(a.in.vb);
  const Word product = has(a, upper) ? high_product(va, vb) : (va * vb) & fraction_mask;
  write_vd(m, a, with_stray_addend(product, m.read(a.in.vc)));
}

void lut8(Machine& m, const Action& a) {
  std::array<Segment, 3> segments{};
  for (int i = 0; i < 3; ++i) {
    const Word pair = m.read(i) >> (m.arch == Arch::grayskull ? grayskull_shift : 0);
    segments[i] = {static_cast<float>(i), from_lut8(pair >> 8), from_lut8(pair)};
  }
  evaluate_segments(m, a, segments);
}

// The mode for three fp16 entries shares a bit with indirect VD, so it always writes the register that L7 names.
void lut32(Machine& m, const Action& a) {
  constexpr int last_cut_at_four = 1;
  constexpr int fp16_entries = 2;
  std::vector<Segment> segments;
  for (int i = 0; i < 3; ++i) {
    const auto start = static_cast<float>(i);
    const Word first = m.read(i);
    if (!has(a, fp16_entries)) {
      segments.push_back({start, first, m.read(4 + i)});
    } else if (has(a, indirect_vd)) {
      segments.push_back({start, from_lut16(first >> 16), from_lut16(first)});
    } else {
      const Word second = m.read(4 + i);
      const float last_cut = has(a, last_cut_at_four) ? 4 : 3;
      segments.push_back({start, from_lut16(first), from_lut16(second)});
      segments.push_back({i < 2 ? start + 0.5F : last_cut, from_lut16(first >> 16), from_lut16(second >> 16)});
    }
  }
  evaluate_segments(m, a, segments);
}

void approximate(Machine& m, const Action& a) {
  constexpr int reciprocal = 0;
  constexpr int reciprocal_if_vb_negative = 1;
  const Word x = m.read(a.in.vc);
  const Word magnitude = x & ~sign_mask;
  if (a.in.mod == reciprocal_if_vb_negative) {
    return m.write(a.result, select(negative(m.read(a.in.vb)), reciprocal_estimate(magnitude), x));
  }
  const Word estimate = a.in.mod == reciprocal ? reciprocal_estimate(magnitude) : exponential_estimate(magnitude);
  m.write(a.result, insert(estimate, x, sign_mask));
}

void round_stochastic(Machine& m, const Action& a) {
  const Word threshold = rounding_threshold(m, a);
  const Word x = m.read(a.in.vc);
  const auto to_integer = [&](uint32_t limit, uint32_t kept_sign) {
    m.write(a.result, m.flow.apply(VectorOp::round_to_int, x, threshold, limit, kept_sign));
  };
  switch (a.in.mod & 7) {
    case 0: return m.write(a.result, narrowed_float(x, threshold, 13));
    case 1: return m.write(a.result, narrowed_float(x, threshold, 16));
    case 2: return to_integer(UINT8_MAX, 0);
    case 3: return to_integer(INT8_MAX, sign_mask);
    case 4: return m.write(a.result, narrowed_integer(m, a, x, threshold, false));
    case 5: return m.write(a.result, narrowed_integer(m, a, x, threshold, true));
    case 6: return to_integer(UINT16_MAX, 0);
    default: return to_integer(INT16_MAX, sign_mask);
  }
}

void cast(Machine& m, const Action& a) {
  const Word x = m.read(a.in.vc);
  switch (a.in.mod) {
    case 0: return m.write(a.result, m.flow.apply(VectorOp::to_float, x));
    case 1: return m.write(a.result, stochastic_float(m, x));
    case 2: return m.write(a.result, select(negative(x), -x, x));  // Meant to convert, it takes the absolute value.
    default: return m.write(a.result, other_sign_form(x));
  }
}

}  // namespace sfpusim::sfpu
