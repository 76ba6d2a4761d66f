// MVMUL, DOTPV and GAPOOL on bf16 and TF32. It is included once for each SIMD target.
#if defined(SFPUSIM_FPU_DOT) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_DOT
#undef SFPUSIM_FPU_DOT
#else
#define SFPUSIM_FPU_DOT
#endif

#include "base/bit_field.hpp"
#include "sim/tensix/fpu/anchor-inl.hpp"
#include "sim/tensix/fpu/quad-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

/// In integers, for operands of any size. It fails only on the erratum.
template <bool wide>
HWY_NOINLINE bool integer_dot(const Arithmetic& op, Registers& registers, uint32_t first_row) {
  const MultiplyPhase phase = multiply_phases[op.mode.phase];
  const SrcBank::Row* a_rows = &bank_of(op.a, registers).rows[op.a.first];
  Quad<wide> quad(op.dst, registers.dst, first_row);
  V erratum = all(0);
  for (uint32_t row = 0; row < 4; ++row) {
    const SrcBank::Row& b_row = bank_of(op.b, registers).rows[op.b.first + first_row + row];
    for (size_t column = 0; column < dst_columns; column += lanes) {
      Term terms[2];
      for (uint32_t group = 0; group < 2; ++group) {
        V a[8];
        V exponents[8];
        V largest = all(0);
        for (uint32_t k = 0; k < 8; ++k) {
          a[k] = keep(get(&a_rows[8 * group + k][column]), op.a_bits);
          exponents[k] = product_exponent(a[k], all(b_row[8 * group + k] & op.b_bits));
          largest = hn::Max(largest, exponents[k]);
        }
        V sum = all(0);
        for (uint32_t k = 0; k < 8; ++k) {
          const V b = all(b_row[8 * group + k] & op.b_bits);
          const V places = hn::Add(hn::Sub(largest, exponents[k]), all(13));
          sum = hn::Add(sum, with_sign_of(hn::Xor(a[k], b), shift_ties_up(product_of_pieces(a[k], b, phase), places)));
        }
        terms[group] = term_in_phase(left<13>(sum), largest, phase);
      }
      const Merged merged = merge<wide>(quad.read(row, column), op.mode.arch, terms[0], terms[1]);
      quad.set(row, column, merged.word);
      erratum = hn::Or(erratum, merged.erratum);
    }
  }
  return quad.commit_if(hn::AllTrue(di, equals(erratum, 0)));
}

#if HWY_TARGET == HWY_SCALAR

// A vector of one lane cannot be viewed as halfwords.
template <bool wide>
HWY_INLINE bool anchored_dot(const Arithmetic&, Registers&, SplitOperands&, uint32_t) {
  return false;
}

#else

// Exponents are halfwords that add up to the top half of their product's anchor. A zero's makes any sum negative, and
// a sum too large saturates.
inline constexpr int16_t a_exponent_offset = -57 * 128;
inline constexpr int16_t b_exponent_offset = (anchor_bits(0) >> 16) - 127 * 128 - a_exponent_offset;
inline constexpr hn::Repartition<int16_t, hn::DFromV<V> > d16;

/// Pairs the exponents in `count` runs of `run` words with those `apart` words on, and notes what the part holds.
template <size_t run, size_t count, size_t apart>
HWY_INLINE void split_exponents(SplitSrc& split, uint32_t part, const SrcBank::Row* rows, int16_t offset) {
  const hn::CappedTag<uint32_t, run> words;
  const hn::Repartition<int16_t, decltype(words)> halves;
  const auto fields = hn::Set(words, (split.source.bits & exponent_mask) / 0x1'0000 * 0x1'0001);
  auto largest = hn::Zero(halves);
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) {
    for (size_t column = 0; column < run; column += hn::Lanes(words)) {
      const auto first = hn::ShiftRight<16>(hn::LoadU(words, &rows[i][column]));
      const auto second = hn::LoadU(words, &rows[i + apart / 16][column + apart % 16]);
      const auto pair = hn::BitCast(halves, hn::And(hn::OrAnd(first, second, hn::Set(words, bf16_mask)), fields));
      const auto entry = hn::IfThenElse(hn::Eq(pair, hn::Zero(halves)), hn::Set(halves, INT16_MIN),
                                        hn::Add(pair, hn::Set(halves, offset)));
      hn::StoreU(hn::BitCast(words, entry), words, &split.exponents[(part * count + i) * run + column]);
      largest = hn::Max(largest, pair);
    }
  }
  split.parts.have_exponents |= 1 << part;
  split.parts.all_zero |= hn::AllTrue(halves, hn::Eq(largest, hn::Zero(halves))) << part;
  split.parts.not_finite |= !hn::AllFalse(halves, hn::Eq(largest, hn::Set(halves, exponent_mask >> 16))) << part;
}

/// SrcA's pieces carry the nudge for the whole product.
template <int src, uint32_t count>
HWY_INLINE void split_pieces(SplitSrc& split, uint32_t part, const SrcBank::Row* rows, uint32_t phase) {
  const uint32_t low = phase >> src & 1;
  const uint32_t kept = split.source.bits;
#pragma GCC unroll 4
  for (uint32_t row = 0; row < count; ++row) {
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const V word = flushed_to_zero(keep(get(&rows[row][column]), kept));
      const F piece = src == src_a ? scaled(a_piece(word, phase), away_from_zero) : b_piece(word, phase);
      put(bits(piece), &split.pieces[low][part * count + row][column]);
    }
  }
  split.parts.have_pieces[low] |= 1 << part;
}

HWY_INLINE void forget_if_stale(SplitOperands& both, SplitSrc& split, const SplitSrc::Source& source) {
  if (split.source == source) return;
  split.source = source;
  split.parts = {};
  both.largest_of = {};
}

/// The anchors of both groups in the first phase, as the halves of a word, or 0 for a group of zeros.
HWY_INLINE void find_largest(const SplitOperands& split, uint32_t a_part, uint32_t b_part, SrcBank::Row* to) {
  const uint32_t* a = &split.a.exponents[a_part * 8 * dst_columns];
  const uint32_t* b = &split.b.exponents[b_part * 4 * 8];
  for (size_t column = 0; column < dst_columns; column += lanes) {
    hn::Vec<decltype(d16)> largest[4] = {hn::Zero(d16), hn::Zero(d16), hn::Zero(d16), hn::Zero(d16)};
#pragma GCC unroll 8
    for (uint32_t k = 0; k < 8; ++k) {
      const auto of_a = hn::BitCast(d16, get(a + k * dst_columns + column));
#pragma GCC unroll 4
      for (uint32_t row = 0; row < 4; ++row) {
        largest[row] = hn::Max(largest[row], hn::SaturatedAdd(of_a, hn::BitCast(d16, all(b[8 * row + k]))));
      }
    }
#pragma GCC unroll 4
    for (uint32_t row = 0; row < 4; ++row) put(hn::BitCast(di, largest[row]), &to[row][column]);
  }
}

template <bool wide>
HWY_INLINE bool add_products(const Arithmetic& op, Dst& dst, uint32_t first_row, const SrcBank::Row* a,
                             const SrcBank::Row* b, const SrcBank::Row* largest) {
  const hn::RebindToUnsigned<decltype(d16)> halves;
  const auto drop = hn::Set(halves, multiply_phases[op.mode.phase].exponent_drop * 128);
  Quad<wide> quad(op.dst, dst, first_row);
  Guard guard(op.mode.arch);
  for (size_t column = 0; column < dst_columns; column += lanes) {
    V anchors[4];
    F totals[4][2];
#pragma GCC unroll 4
    for (uint32_t row = 0; row < 4; ++row) {
      anchors[row] = hn::BitCast(di, hn::SaturatedSub(hn::BitCast(halves, get(&largest[row][column])), drop));
      totals[row][0] = real(left<16>(anchors[row]));
      totals[row][1] = real(keep(anchors[row], bf16_mask));
    }
#pragma GCC unroll 16
    for (uint32_t step = 0; step < 16; ++step) {
      const uint32_t group = step % 2;
      const uint32_t k = 8 * group + step / 2;
      const F of_a = real(get(&a[k][column]));
#pragma GCC unroll 4
      for (uint32_t row = 0; row < 4; ++row) {
        totals[row][group] = hn::MulAdd(of_a, hn::Set(df, float_of(b[row][k])), totals[row][group]);
      }
    }
#pragma GCC unroll 4
    for (uint32_t row = 0; row < 4; ++row) {
      const AnchoredTerm first{totals[row][0], left<16>(anchors[row])};
      const AnchoredTerm second{totals[row][1], keep(anchors[row], bf16_mask)};
      quad.set(row, column, anchored_merge<wide>(quad.read(row, column), guard, first, second));
    }
  }
  return quad.commit_if(guard.passed());
}

/// Adding zero still defines a row, and makes a denormal +0 and a NaN an infinity.
template <bool wide>
HWY_INLINE void add_zero(const Arithmetic& op, Dst& dst, uint32_t first_row) {
  Quad<wide> quad(op.dst, dst, first_row);
#pragma GCC unroll 4
  for (uint32_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < dst_columns; column += lanes) {
      quad.set(row, column, without_nan(flushed_to_zero(quad.read(row, column))));
    }
  }
  quad.commit();
}

template <bool wide>
HWY_INLINE bool anchored_dot(const Arithmetic& op, Registers& registers, SplitOperands& split, uint32_t first_row) {
  if (op.a.first % 16 != 0) return false;
  const SrcBank& a_bank = bank_of(op.a, registers);
  const SrcBank& b_bank = bank_of(op.b, registers);
  forget_if_stale(split, split.a, {a_bank.version, op.a.bank, op.a_bits});
  forget_if_stale(split, split.b, {b_bank.version, op.b.bank, op.b_bits});
  const uint32_t a_part = op.a.first / 16;
  const uint32_t b_part = (op.b.first + first_row) / 4;
  const SrcBank::Row* a_rows = &a_bank.rows[16 * a_part];
  const SrcBank::Row* b_rows = &b_bank.rows[4 * b_part];
  const SplitSrc::Parts& a = split.a.parts;
  const SplitSrc::Parts& b = split.b.parts;

  if (!bit_set(b.have_exponents, b_part)) split_exponents<8, 4, 8>(split.b, b_part, b_rows, b_exponent_offset);
  if (!bit_set(a.have_exponents, a_part)) split_exponents<16, 8, 128>(split.a, a_part, a_rows, a_exponent_offset);
  if (bit_set(a.all_zero, a_part) || bit_set(b.all_zero, b_part)) {
    add_zero<wide>(op, registers.dst, first_row);
    return true;
  }
  if (bit_set(a.not_finite, a_part) || bit_set(b.not_finite, b_part)) return false;

  const uint32_t phase = op.mode.phase;
  if (!bit_set(b.have_pieces[phase / 2], b_part)) split_pieces<src_b, 4>(split.b, b_part, b_rows, phase);
  if (!bit_set(a.have_pieces[phase % 2], a_part)) split_pieces<src_a, 16>(split.a, a_part, a_rows, phase);
  // A row of SrcB meets two faces of SrcA that are side by side or, if the tile is transposed, one above the other.
  const uint32_t slot = 2 * b_part + (a_part + a_part / 2) % 2;
  if (split.largest_of[slot] != a_part + 1) {
    find_largest(split, a_part, b_part, split.largest[slot].data());
    split.largest_of[slot] = a_part + 1;
  }
  return add_products<wide>(op, registers.dst, first_row, &split.a.pieces[phase % 2][16 * a_part],
                            &split.b.pieces[phase / 2][4 * b_part], split.largest[slot].data());
}

#endif

template <bool wide>
HWY_NOINLINE uint32_t dot_quads(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  if (op.one_b_row || op.a.first + 16U > src_rows) return all_quads(op);
  uint32_t left_alone = 0;
  for (uint32_t row = 0; row < op.rows; row += 4) {
    if (!anchored_dot<wide>(op, registers, split, row) && !integer_dot<wide>(op, registers, row)) {
      left_alone |= 1 << row / 4;
    }
  }
  return left_alone;
}

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
