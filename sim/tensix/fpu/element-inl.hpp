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

/// What a quad reads of SrcA and SrcB, after broadcasts and ELWSUB's negation.
class ElementOperands {
 public:
  HWY_INLINE ElementOperands(const Arithmetic& op, Registers& registers, uint32_t first_row)
      : a_rows_(&bank_of(op.a, registers).rows[op.a.first + first_row]),
        b_rows_(&bank_of(op.b, registers).rows[op.b.first + (op.one_b_row ? 0 : first_row)]),
        b_step_(op.one_b_row ? 0 : 1),
        one_b_column_(op.one_b_column),
        a_bits_(op.a_bits),
        b_bits_(op.b_bits),
        negation_(op.op == FpuOp::sub ? sign_mask : 0) {}

  [[nodiscard]] HWY_INLINE V a(uint32_t row, size_t column) const { return keep(get(&a_rows_[row][column]), a_bits_); }
  [[nodiscard]] HWY_INLINE V b(uint32_t row, size_t column) const {
    const SrcBank::Row& words = b_rows_[row * b_step_];
    return hn::Xor(keep(one_b_column_ ? all(words[0]) : get(&words[column]), b_bits_), all(negation_));
  }

 private:
  const SrcBank::Row* a_rows_;
  const SrcBank::Row* b_rows_;
  uint32_t b_step_;
  bool one_b_column_;
  uint32_t a_bits_;
  uint32_t b_bits_;
  uint32_t negation_;
};

/// In integers, for operands of any size. It fails only on the erratum.
template <bool wide>
HWY_NOINLINE bool integer_elements(const Arithmetic& op, Registers& registers, uint32_t first_row) {
  const ElementOperands in(op, registers, first_row);
  Quad<wide> quad(op.dst, registers.dst, first_row);
  V erratum = all(0);
  for (uint32_t row = 0; row < 4; ++row) {
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const V a = in.a(row, column);
      const V b = in.b(row, column);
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

/// Infinity times zero is a NaN of the host's sign: then the term is dropped, as it should be, or the guard objects.
HWY_INLINE AnchoredTerm anchored_product(V a, V b, uint32_t phase) {
  const float ratio = float_of(bits_of(anchor_ratio) - (multiply_phases[phase].exponent_drop << 23));
  const F anchor = scaled(hn::Mul(real(power_of(a)), real(power_of(b))), ratio);
  const auto counts = hn::Gt(bits(anchor), all(anchor_bits(0)));
  const F total = hn::MulAdd(a_piece(a, phase), b_piece(b, phase), anchor);
  return {real(hn::IfThenElseZero(counts, bits(total))), hn::IfThenElseZero(counts, bits(anchor))};
}

template <bool wide, bool multiplies, bool accumulates>
HWY_INLINE bool anchored_elements(const Arithmetic& op, Registers& registers, uint32_t first_row) {
  const ElementOperands in(op, registers, first_row);
  const uint32_t phase = op.mode.phase;
  Quad<wide> quad(op.dst, registers.dst, first_row);
  Guard guard(op.mode.arch);
  for (size_t column = 0; column < dst_columns; column += lanes) {
#pragma GCC unroll 4
    for (uint32_t row = 0; row < 4; ++row) {
      const V a = in.a(row, column);
      const V b = in.b(row, column);
      const AnchoredTerm term = multiplies ? anchored_product(a, b, phase) : anchored_sum(a, b);
      quad.set(
          row, column,
          accumulates ? anchored_merge<wide>(quad.read(row, column), guard, term) : anchored_result<wide>(term, guard));
    }
  }
  return quad.commit_if(guard.passed());
}

/// A denormal that SrcB keeps changes a sum only where the guard objects.
template <bool wide, bool multiplies, bool accumulates>
HWY_NOINLINE uint32_t element_quads(const Arithmetic& op, Registers& registers) {
  if (multiplies ? op.mode.keeps_denormals : op.mode.phase != 0) return all_quads(op);
  uint32_t left_alone = 0;
  for (uint32_t row = 0; row < op.rows; row += 4) {
    if (anchored_elements<wide, multiplies, accumulates>(op, registers, row)) continue;
    if (op.mode.keeps_denormals || !integer_elements<wide>(op, registers, row)) left_alone |= 1 << row / 4;
  }
  return left_alone;
}

/// GMPOOL's order: the magnitude, with `scale` added to its exponent, and the sign. The shift makes room for that.
HWY_INLINE V pool_key(V word, uint32_t kept, uint32_t scale) {
  return with_sign_of(word, hn::Add(right<1>(keep(word, kept & ~sign_mask)), all((scale & exponent_mask) >> 1)));
}

template <bool wide>
HWY_NOINLINE uint32_t maximum_quad(const Arithmetic& op, Registers& registers) {
  if (op.finds_index) return all_quads(op);
  const SrcBank::Row* rows = &bank_of(op.a, registers).rows[op.a.first];
  const SrcBank::Row& scales = bank_of(op.b, registers).rows[op.b.first];
  Quad<wide> quad(op.dst, registers.dst, 0);
  for (size_t column = 0; column < dst_columns; column += lanes) {
    V largest = pool_key(quad.read(0, column, ~0U), wide ? tf32_mask : bf16_mask, bits_of(1));
    for (uint32_t k = 0; k < 16; ++k) {
      const uint32_t scale = scales[k] & op.b_bits;
      if (exponent_field(scale) == 0) continue;
      const V word = get(&rows[k][column]);
      const auto zero = equals(keep(word, op.a_bits & exponent_mask), 0);
      largest = hn::Max(largest, hn::IfThenZeroElse(zero, pool_key(word, op.a_bits, scale)));
    }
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
