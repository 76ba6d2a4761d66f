// The operations that work on whole rows. Moves to and from Dst are here, and arithmetic is in the included files.
#include "sim/tensix/fpu/apply.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/tensix/fpu/vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/tensix/fpu/dot-inl.hpp"
#include "sim/tensix/fpu/element-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sfpusim::tensix::matrix::HWY_NAMESPACE {
namespace {

template <bool wide>
HWY_INLINE uint32_t quads_of(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  if (op.kind == Arithmetic::Kind::dot) return dot_quads<wide>(op, registers, split);
  if (op.kind == Arithmetic::Kind::maximum) return maximum_quad<wide>(op, registers);
  if (op.op == FpuOp::mul) return element_quads<wide, true, true>(op, registers);
  return op.accumulates ? element_quads<wide, false, true>(op, registers)
                        : element_quads<wide, false, false>(op, registers);
}

// Dst holds an fp16 as sign, fraction, exponent. The halfword is in the top of its lane.

HWY_INLINE V fp16_to_dst(V word) {
  return hn::Or(sign(word), left<16>(from_held(hn::Or(keep(right<8>(word), 0x7fe0), keep(right<23>(word), 0x1f)))));
}

HWY_INLINE V fp16_from_dst(V word) {
  const V held = to_held(right<16>(word));
  return hn::Or(sign(word), hn::Or(left<8>(keep(held, 0x7fe0)), left<23>(keep(held, 0x1f))));
}

/// The 13 bits that TF32 leaves out, as the low bits of Src's sign, fraction, exponent.
HWY_INLINE V below_tf32(V word) { return hn::Or(left<23>(keep(word, 0xff)), left<5>(keep(word, 0x1f00))); }

/// Whole quads of bf16 or TF32, as a tile is copied or broadcast.
template <bool wide>
HWY_INLINE void move_quads(const MoveToDst& op, Registers& registers) {
  const SrcBank::Row* from = &bank_of(op.from, registers).rows[op.from.first];
  const size_t step = op.one_row ? 0 : 1;
  const V never_zero = all(op.flushes ? 0 : exponent_mask);
  const V kept = all(op.bits);
  for (uint32_t first_row = 0; first_row < op.rows; first_row += 4) {
    Quad<wide> quad(op.to, registers.dst, first_row);
    SFPUSIM_UNROLL(4)
    for (uint32_t row = 0; row < 4; ++row, from += step) {
      SFPUSIM_UNROLL(2)
      for (size_t column = 0; column < dst_columns; column += lanes) {
        const V word = get(&(*from)[column]);
        quad.set(row, column, hn::IfThenZeroElse(has_zero_exponent(hn::Or(word, never_zero)), hn::And(word, kept)));
      }
    }
    quad.commit();
  }
}

HWY_NOINLINE void move_rows(const MoveToDst& op, Registers& registers) {
  Dst& dst = registers.dst;
  const SrcBank::Row* from = &bank_of(op.from, registers).rows[op.from.first];
  for (uint32_t row = 0; row < op.rows; ++row, from += op.one_row ? 0 : 1) {
    const uint32_t index = index_of(op.to, dst, row);
    if (op.low_half && !dst.valid[index] && !op.to.reads_undefined) dst.rows[index] = {};
    for (size_t column = 0; column < dst_columns; column += lanes) {
      const V source = op.one_column ? all((*from)[0]) : get(&(*from)[column]);
      const V word = keep(op.flushes ? flushed_to_zero(source) : source, op.bits);
      if (op.layout == Layout::tf32) {
        put_words(word, dst, index, column);
      } else {
        put_bf16(op.layout == Layout::fp16 ? fp16_to_dst(word) : word, dst, index + (op.low_half ? low_half : 0),
                 column);
      }
    }
    dst.valid[index] = true;
  }
}

}  // namespace

uint32_t arithmetic_rows(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  return op.dst.wide ? quads_of<true>(op, registers, split) : quads_of<false>(op, registers, split);
}

void rows_to_dst(const MoveToDst& op, Registers& registers) {
  if (op.rows == 1 || op.layout == Layout::fp16 || op.low_half || op.one_column) return move_rows(op, registers);
  op.to.wide ? move_quads<true>(op, registers) : move_quads<false>(op, registers);
}

void rows_from_dst(const MoveFromDst& op, Registers& registers) {
  const Dst& dst = registers.dst;
  SrcBank& to = bank_of(op.to, registers);
  const uint32_t first = index_of(op.from, dst, 0);
  for (uint32_t row = 0; row < op.rows; ++row) {
    const uint32_t index = first + row;
    const uint32_t kept = dst.valid[index] || op.from.reads_undefined ? tf32_mask : 0;
    for (size_t column = 0; column < dst_columns; column += lanes) {
      V word = op.layout == Layout::tf32 ? get_words(dst, index, column)
                                         : get_bf16(dst, index + (op.low_half ? low_half : 0), column);
      if (op.layout == Layout::fp16) word = fp16_from_dst(word);
      if (op.layout == Layout::tf32 && op.low_half) word = below_tf32(word);
      put(keep(word, kept), &to.rows[op.to.first + row][column]);
    }
  }
  ++to.version;
}

}  // namespace sfpusim::tensix::matrix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sfpusim::tensix::matrix {

HWY_EXPORT(arithmetic_rows);
HWY_EXPORT(rows_to_dst);
HWY_EXPORT(rows_from_dst);

uint32_t apply_vector(const Arithmetic& op, Registers& registers, SplitOperands& split) {
  if (op.mode.operands != MatrixOperands::tf32) return all_quads(op);
  return HWY_DYNAMIC_DISPATCH(arithmetic_rows)(op, registers, split);
}

void apply(const MoveToDst& op, Registers& registers) { HWY_DYNAMIC_DISPATCH(rows_to_dst)(op, registers); }
void apply(const MoveFromDst& op, Registers& registers) { HWY_DYNAMIC_DISPATCH(rows_from_dst)(op, registers); }

}  // namespace sfpusim::tensix::matrix
#endif
