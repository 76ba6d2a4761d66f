// ELWADD, ELWSUB, ELWMUL and GMPOOL on bf16 and TF32. It is included once for each SIMD target.
#if defined(SFPUSIM_FPU_ELEMENT) == defined(HWY_TARGET_TOGGLE)
#ifdef SFPUSIM_FPU_ELEMENT
#undef SFPUSIM_FPU_ELEMENT
#else
#define SFPUSIM_FPU_ELEMENT
#endif

#include "arch/conversion.hpp"
#include "sim/tensix/fpu/anchor-inl.hpp"
#include "sim/tensix/fpu/quad-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {

/// What an instruction reads of SrcA and SrcB, after broadcasts and ELWSUB's negation.
class ElementOperands {
 public:
  using Rows = std::array<SrcBank::Row, 8>;

  /// A broadcast is written out in `spare`.
  HWY_INLINE ElementOperands(const Arithmetic& op, const Registers& registers, Rows& spare)
      : a_bits_(all(op.a_bits)),
        b_bits_(all(op.b_bits)),
        negation_(all(op.op == FpuOp::sub ? sign_mask : 0)),
        a_rows_(&registers.src[src_a].banks[op.a.bank].rows[op.a.first]),
        b_rows_(&registers.src[src_b].banks[op.b.bank].rows[op.b.first]) {
    if (!op.one_b_row && !op.one_b_column) return;
    const size_t step = op.one_b_row ? 0 : 1;
    const bool one_column = op.one_b_column;
    SFPUSIM_UNROLL(8)
    for (size_t row = 0; row < 8; ++row) {
      const SrcBank::Row& words = b_rows_[row * step];
      for (size_t column = 0; column < dst_columns; column += lanes) {
        put(one_column ? all(words[0]) : get(&words[column]), &spare[row][column]);
      }
    }
    b_rows_ = spare.data();
  }

  [[nodiscard]] HWY_INLINE V a(size_t row, size_t column) const { return hn::And(get(&a_rows_[row][column]), a_bits_); }
  [[nodiscard]] HWY_INLINE V b(size_t row, size_t column) const {
    return hn::Xor(hn::And(get(&b_rows_[row][column]), b_bits_), negation_);
  }

 private:
  V a_bits_;
  V b_bits_;
  V negation_;
  const SrcBank::Row* a_rows_;
  const SrcBank::Row* b_rows_;
};

/// In integers, for operands of any size. It fails only on the erratum.
template <bool wide>
HWY_NOINLINE bool integer_elements(const Arithmetic& op, Registers& registers, uint32_t first_row) {
  alignas(64) ElementOperands::Rows spare;
  const ElementOperands in(op, registers, spare);
  Quad<wide> quad(op.dst, registers.dst, first_row, 0);
  V erratum = all(0);
  for (uint32_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const V a = in.a(first_row + row, column);
      const V b = in.b(first_row + row, column);
      const Term term = op.op == FpuOp::mul ? product_term(a, b, multiply_phases[op.mode.phase]) : sum_term(a, b);
      const Merged merged = merge<wide>(op.accumulates ? quad.read(row, column) : all(0), op.mode.arch, term);
      quad.set(row, column, merged.word);
      erratum = hn::Or(erratum, merged.erratum);
    }
  }
  return quad.commit_if(hn::AllTrue(di, equals(erratum, 0)));
}

HWY_INLINE AnchoredTerm anchored_sum(V a, V b) {
  const V anchor = anchor_of(hn::Max(power_of(a), power_of(b)));
  return {plus_scaled(plus_scaled(real(anchor), real(a), away_from_zero), real(b), away_from_zero), anchor};
}

class AnchoredProduct {
 public:
  HWY_INLINE explicit AnchoredProduct(uint32_t phase)
      : a_piece_(src_a, phase % 2 != 0, ~0U),
        b_piece_(src_b, phase / 2 != 0, ~0U),
        ratio_(real(all(bits_of(anchor_ratio) - (multiply_phases[phase].exponent_drop << 23)))) {}

  /// Infinity times zero is a NaN of the host's sign: then the term is dropped, as it should be, or the guard objects.
  HWY_INLINE AnchoredTerm operator()(V a, V b) const {
    const F anchor = hn::Mul(hn::Mul(real(power_of(a)), real(power_of(b))), ratio_);
    const auto counts = hn::Gt(bits(anchor), all(anchor_bits(0)));
    const F total = hn::MulAdd(a_piece_(a), b_piece_(b), anchor);
    return {real(hn::IfThenElseZero(counts, bits(total))), hn::IfThenElseZero(counts, bits(anchor))};
  }

 private:
  PieceOf a_piece_;
  PieceOf b_piece_;
  F ratio_;
};

/// A denormal that SrcB keeps changes a sum only where the guard objects.
template <bool wide, bool multiplies, bool accumulates>
HWY_NOINLINE uint32_t element_quads(const Arithmetic& op, Registers& registers) {
  if (multiplies ? op.mode.keeps_denormals : op.mode.phase != 0) return all_quads(op);
  alignas(64) ElementOperands::Rows spare;
  const ElementOperands in(op, registers, spare);
  const AnchoredProduct anchored_product(op.mode.phase);
  uint32_t left_alone = 0;
  for (size_t first_row = 0; first_row < 8; first_row += 4) {
    Quad<wide> quad =
        accumulates ? Quad<wide>(op.dst, registers.dst, first_row, 0) : Quad<wide>(op.dst, registers.dst, first_row);
    Guard guard(op.mode.arch);
    SFPUSIM_UNROLL(2)
    for (size_t column = 0; column < dst_columns; column += lanes) {
      SFPUSIM_UNROLL(4)
      for (size_t row = 0; row < 4; ++row) {
        const V a = in.a(first_row + row, column);
        const V b = in.b(first_row + row, column);
        const AnchoredTerm term = multiplies ? anchored_product(a, b) : anchored_sum(a, b);
        quad.set(row, column,
                 accumulates ? anchored_merge<wide>(quad.read(row, column), guard, term)
                             : anchored_result<wide>(term, guard));
      }
    }
    if (!quad.commit_if(guard.passed())) left_alone |= quad_of(first_row);
  }
  for (uint32_t row = 0; left_alone != 0 && !op.mode.keeps_denormals && row < 8; row += 4) {
    if ((left_alone & quad_of(row)) != 0 && integer_elements<wide>(op, registers, row)) left_alone ^= quad_of(row);
  }
  return left_alone;
}

/// GMPOOL's order: the magnitude, with `scale` added to its exponent, and the sign. The shift makes room for that.
HWY_INLINE V pool_key(V word, uint32_t scale) {
  return with_sign_of(word, hn::Add(right<1>(magnitude(word)), all((scale & exponent_mask) >> 1)));
}

/// For rows that all have one scale, which is not zero.
template <bool wide>
HWY_NOINLINE uint32_t maximum_quad(const Arithmetic& op, Registers& registers) {
  const SrcBank::Row* rows = &bank_of(op.a, registers).rows[op.a.first];
  const SrcBank::Row& scales = bank_of(op.b, registers).rows[op.b.first];
  const uint32_t scale = scales[0] & op.b_bits;
  if (op.finds_index || exponent_field(scale) == 0) return all_quads(op);
  for (size_t column = 0; column < dst_columns; column += lanes) {
    if (!hn::AllTrue(di, equals(get(&scales[column]), scales[0]))) return all_quads(op);
  }
  Quad<wide> quad(op.dst, registers.dst, 0, 0xffff);
  for (size_t column = 0; column < dst_columns; column += lanes) {
    V most = get(&rows[0][column]);
    V least = most;
    SFPUSIM_UNROLL(15)
    for (size_t k = 1; k < 16; ++k) {
      most = hn::Max(most, get(&rows[k][column]));
      least = hn::Min(least, get(&rows[k][column]));
    }
    // Of negative floats, the largest is the least as an integer.
    const V best = keep(hn::IfThenElse(hn::Lt(most, all(0)), least, most), op.a_bits);
    const V largest = hn::Max(pool_key(keep(quad.read(0, column), tf32_mask), bits_of(1)),
                              hn::IfThenZeroElse(has_zero_exponent(best), pool_key(best, scale)));
    const V size = magnitude(minus(left<1>(hn::Abs(largest)), all(bits_of(1))));
    quad.set(0, column, hn::IfThenZeroElse(equals(largest, 0), hn::Or(size, sign(largest))));
    for (uint32_t row = 1; row < 4; ++row) quad.set(row, column, all(0));
  }
  quad.commit();
  return 0;
}

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
