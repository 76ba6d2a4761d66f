// MVMUL, DOTPV and GAPOOL on bf16 and TF32. It is included once for each SIMD target.
#if defined(SFPUSIM_FPU_DOT) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_DOT
#undef SFPUSIM_FPU_DOT
#else
#define SFPUSIM_FPU_DOT
#endif

#include "sim/tensix/fpu/anchor-inl.hpp"
#include "sim/tensix/fpu/quad-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

/// In integers, for operands of any size. It fails only on the erratum.
template <bool wide>
HWY_NOINLINE bool integer_dot(const Arithmetic& op, Registers& registers, uint32_t first_row) {
  const MultiplyPhase phase = multiply_phases[op.mode.phase];
  const SrcBank::Row* a_rows = &bank_of(op.a, registers).rows[op.a.first];
  Quad<wide> quad(op.dst, registers.dst, first_row, 0);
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
HWY_INLINE uint32_t anchored_dot(const Arithmetic& op, Registers&, SplitOperands&) {
  return all_quads(op);
}

#else

// An exponent E is kept as the halfword (256 + E) x 64, and a zero's as 0. So the sum of two never carries, and is
// larger if neither is a zero's than if one is.
inline constexpr int16_t not_zero = 256 * 64;
inline constexpr hn::Repartition<uint16_t, decltype(du)> halfwords;

/// From such sums to the top halves of their anchors: 0 for a product that is zero or tiny, and saturating.
HWY_INLINE V anchors_of_sums(hn::Vec<decltype(halfwords)> sums) {
  constexpr uint16_t offset = 2 * not_zero + 127 * 64 - (anchor_bits(0) >> 17);
  const auto half = hn::BitCast(d16, hn::SaturatedSub(sums, hn::Set(halfwords, offset)));
  return hn::BitCast(di, hn::SaturatedAdd(half, half));
}

/// Pairs the exponents in `count` runs of `run` words with those `apart` words on, and notes what the part holds.
template <size_t run, size_t count, size_t apart>
HWY_INLINE void split_exponents(SplitSrc& split, size_t part, const SrcBank::Row* rows) {
  const hn::CappedTag<uint32_t, run> words;
  const hn::Repartition<int16_t, decltype(words)> halves;
  const auto fields = hn::Set(words, (split.source.bits & exponent_mask) / 0x1'0000 * 0x1'0001);
  auto largest = hn::Zero(halves);
  SFPUSIM_UNROLL(8)
  for (size_t i = 0; i < count; ++i) {
    for (size_t column = 0; column < run; column += hn::Lanes(words)) {
      const auto first = hn::ShiftRight<16>(hn::LoadU(words, &rows[i][column]));
      const auto second = hn::LoadU(words, &rows[i + apart / 16][column + apart % 16]);
      const auto pair = hn::BitCast(halves, hn::And(hn::OrAnd(first, second, hn::Set(words, bf16_mask)), fields));
      const auto entry = hn::IfThenZeroElse(hn::Eq(pair, hn::Zero(halves)),
                                            hn::Or(hn::ShiftRight<1>(pair), hn::Set(halves, not_zero)));
      hn::StoreU(hn::BitCast(words, entry), words, &split.exponents[(part * count + i) * run + column]);
      largest = hn::Max(largest, pair);
    }
  }
  using enum SplitSrc::Holds;
  const bool finite = hn::AllFalse(halves, hn::Eq(largest, hn::Set(halves, exponent_mask >> 16)));
  split.parts[part].holds = hn::AllTrue(halves, hn::Eq(largest, hn::Zero(halves))) ? zeros
                            : finite                                               ? numbers
                                                                                   : infinity;
}

/// SrcA's pieces carry the nudge for the whole product.
template <int src, uint32_t count>
HWY_INLINE void split_pieces(SplitSrc& split, size_t part, const SrcBank::Row* rows, bool low) {
  const PieceOf piece_of(src, low, split.source.bits);
  const V fields = all(split.source.bits & exponent_mask);
  SrcBank::Row* const to = &split.pieces[low][part * count];
  V any = all(0);
  SFPUSIM_UNROLL(4)
  for (size_t row = 0; row < count; ++row) {
    SFPUSIM_UNROLL(2)
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const V word = get(&rows[row][column]);
      const F piece = src == src_a ? scaled(piece_of(word), away_from_zero) : piece_of(word);
      put(hn::IfThenZeroElse(equals(hn::And(word, fields), 0), bits(piece)), &to[row][column]);
      any = hn::Or(any, word);
    }
  }
  split.parts[part].low_pieces_are_zero =
      hn::AllTrue(di, equals(hn::And(any, PieceOf(src, true, split.source.bits).own_bits()), 0));
  split.parts[part].has_pieces[low] = true;
}

HWY_INLINE void forget_if_stale(SplitOperands& both, SplitSrc& split, const SplitSrc::Source& source) {
  if (split.source == source) return;
  split.source = source;
  split.parts = {};
  both.largest_of = {};
}

/// The anchors of both groups in the first phase, as the halves of a word, or 0 for a group of zeros.
HWY_INLINE const SrcBank::Row* largest_anchors(SplitOperands& split, size_t a_part, size_t b_part) {
  // A row of SrcB meets two faces of SrcA that are side by side or, if the tile is transposed, one above the other.
  const size_t slot = 2 * b_part + (a_part + a_part / 2) % 2;
  SrcBank::Row* const to = split.largest[slot].data();
  if (split.largest_of[slot] == a_part + 1) return to;
  split.largest_of[slot] = a_part + 1;
  const uint32_t* a = &split.a.exponents[a_part * 8 * dst_columns];
  const uint32_t* b = &split.b.exponents[b_part * 4 * 8];
  for (size_t column = 0; column < dst_columns; column += lanes) {
    hn::Vec<decltype(halfwords)> largest[4];
    SFPUSIM_UNROLL(8)
    for (uint32_t k = 0; k < 8; ++k) {
      const V of_a = get(a + k * dst_columns + column);
      SFPUSIM_UNROLL(4)
      for (uint32_t row = 0; row < 4; ++row) {
        const auto sums = hn::BitCast(halfwords, plus(of_a, all(b[8 * row + k])));
        largest[row] = k == 0 ? sums : hn::Max(largest[row], sums);
      }
    }
    SFPUSIM_UNROLL(4)
    for (uint32_t row = 0; row < 4; ++row) put(anchors_of_sums(largest[row]), &to[row][column]);
  }
  return to;
}

/// Those of both groups, in this phase.
HWY_INLINE V anchors_in_phase(const Arithmetic& op, const uint32_t* largest) {
  const auto drop = hn::Set(halfwords, multiply_phases[op.mode.phase].exponent_drop * 128);
  return hn::BitCast(di, hn::SaturatedSub(hn::BitCast(halfwords, get(largest)), drop));
}
HWY_INLINE V anchor_in(V anchors, size_t group) { return group == 0 ? left<16>(anchors) : keep(anchors, bf16_mask); }

/// A strip is one vector of columns in one group. Two at a time make eight sums, which fill the host's pipelines, and
/// with narrow vectors they share SrcB's elements.
template <bool wide>
HWY_INLINE bool add_products(const Arithmetic& op, Dst& dst, uint32_t first_row, const SrcBank::Row* a,
                             const SrcBank::Row* b, const SrcBank::Row* largest) {
  constexpr size_t across = dst_columns / lanes;
  Quad<wide> quad(op.dst, dst, first_row, 0);
  V anchors[4][across];
  F totals[4][2 * across];
  SFPUSIM_UNROLL(2)
  for (size_t pair = 0; pair < 2 * across; pair += 2) {
    SFPUSIM_UNROLL(8)
    for (size_t i = 0; i < 8; ++i) {
      const size_t row = i / 2;
      const size_t strip = pair + i % 2;
      if (strip < across) anchors[row][strip] = anchors_in_phase(op, &largest[row][strip * lanes]);
      totals[row][strip] = real(anchor_in(anchors[row][strip % across], strip / across));
    }
    SFPUSIM_UNROLL(16)
    for (size_t step = 0; step < 16; ++step) {
      const size_t strip = pair + step % 2;
      const size_t k = strip / across * 8 + step / 2;
      const F of_a = real(get(&a[k][strip % across * lanes]));
      SFPUSIM_UNROLL(4)
      for (size_t row = 0; row < 4; ++row)
        totals[row][strip] = hn::MulAdd(of_a, hn::Set(df, float_of(b[row][k])), totals[row][strip]);
    }
  }
  Guard guard(op.mode.arch);
  SFPUSIM_UNROLL(8)
  for (size_t i = 0; i < 4 * across; ++i) {
    const size_t row = i / across;
    const size_t strip = i % across;
    const AnchoredTerm first{totals[row][strip], anchor_in(anchors[row][strip], 0)};
    const AnchoredTerm second{totals[row][across + strip], anchor_in(anchors[row][strip], 1)};
    quad.set(row, strip * lanes, anchored_merge<wide>(quad.read(row, strip * lanes), guard, first, second));
  }
  return quad.commit_if(guard.passed());
}

/// Products of zero pieces, as the later phases of a sum have, still round Dst to their unit if that is the coarser.
template <bool wide>
HWY_INLINE bool survives_zero_products(const Arithmetic& op, Dst& dst, uint32_t first_row,
                                       const SrcBank::Row* largest) {
  Quad<wide> quad(op.dst, dst, first_row, 0);
  auto unchanged = hn::FirstN(di, lanes);
  SFPUSIM_UNROLL(8)
  for (size_t i = 0; i < 4 * dst_columns; i += lanes) {
    const V word = quad.read(i / dst_columns, i % dst_columns);
    const V anchors = anchors_in_phase(op, &largest[i / dst_columns][i % dst_columns]);
    const auto finer =
        hn::Lt(plus(power_of(word), all(anchor_bits(0))), hn::Max(anchor_in(anchors, 0), anchor_in(anchors, 1)));
    unchanged =
        hn::And(unchanged, hn::Or(equals(word, 0), hn::AndNot(finer, within(power_of(word), 1 << 23, 228U << 23))));
  }
  if (!hn::AllTrue(di, unchanged)) return false;
  quad.define();
  return true;
}

/// Adding zero still defines a row, and makes a denormal +0 and a NaN an infinity.
template <bool wide>
HWY_INLINE void add_zero(const Arithmetic& op, Dst& dst, uint32_t first_row) {
  Quad<wide> quad(op.dst, dst, first_row, 0);
  SFPUSIM_UNROLL(4)
  for (uint32_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < dst_columns; column += lanes) {
      quad.set(row, column, without_nan(flushed_to_zero(quad.read(row, column))));
    }
  }
  quad.commit();
}

/// Returns the quads that it has left alone.
template <bool wide>
HWY_INLINE uint32_t anchored_dot(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  if (op.a.first % 16 != 0) return all_quads(op);
  const SrcBank& a_bank = registers.src[src_a].banks[op.a.bank];
  const SrcBank& b_bank = registers.src[src_b].banks[op.b.bank];
  forget_if_stale(split, split.a, {a_bank.version, op.a.bank, op.a_bits});
  forget_if_stale(split, split.b, {b_bank.version, op.b.bank, op.b_bits});
  const bool a_low = op.mode.phase % 2 != 0;
  const bool b_low = op.mode.phase / 2 != 0;
  const size_t a_part = op.a.first / 16;
  const SplitSrc::Part& a = split.a.parts[a_part];
  if (!a.has_pieces[a_low]) {
    const SrcBank::Row* a_rows = &a_bank.rows[16 * a_part];
    if (a.holds == SplitSrc::Holds::unknown) split_exponents<16, 8, 128>(split.a, a_part, a_rows);
    split_pieces<src_a, 16>(split.a, a_part, a_rows, a_low);
  }

  uint32_t left_alone = 0;
  for (uint32_t row = 0; row < op.rows; row += 4) {
    const size_t b_part = (op.b.first + row) / 4;
    const SplitSrc::Part& b = split.b.parts[b_part];
    if (!b.has_pieces[b_low]) {
      const SrcBank::Row* b_rows = &b_bank.rows[4 * b_part];
      if (b.holds == SplitSrc::Holds::unknown) split_exponents<8, 4, 8>(split.b, b_part, b_rows);
      split_pieces<src_b, 4>(split.b, b_part, b_rows, b_low);
    }
    if (HWY_LIKELY(a.holds == SplitSrc::Holds::numbers && b.holds == SplitSrc::Holds::numbers)) {
      const SrcBank::Row* largest = largest_anchors(split, a_part, b_part);
      const bool of_zeros = (a_low && a.low_pieces_are_zero) || (b_low && b.low_pieces_are_zero);
      if (of_zeros && survives_zero_products<wide>(op, registers.dst, row, largest)) continue;
      if (add_products<wide>(op, registers.dst, row, &split.a.pieces[a_low][16 * a_part],
                             &split.b.pieces[b_low][4 * b_part], largest)) {
        continue;
      }
    } else if (a.holds == SplitSrc::Holds::zeros || b.holds == SplitSrc::Holds::zeros) {
      add_zero<wide>(op, registers.dst, row);
      continue;
    }
    left_alone |= quad_of(row);
  }
  return left_alone;
}

#endif

template <bool wide>
HWY_NOINLINE uint32_t dot_quads(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  if (op.one_b_row || op.a.first + 16U > src_rows) return all_quads(op);
  uint32_t left_alone = anchored_dot<wide>(op, registers, split);
  for (uint32_t row = 0; left_alone != 0 && row < op.rows; row += 4) {
    if ((left_alone & quad_of(row)) != 0 && integer_dot<wide>(op, registers, row)) left_alone ^= quad_of(row);
  }
  return left_alone;
}

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
