#include "sim/tensix/fpu/resolve.hpp"

#include "arch/config/fpu.hpp"
#include "arch/conversion.hpp"
#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"
#include "base/flatten.hpp"

namespace sfpusim::tensix::matrix {
namespace {

namespace fields = config::fpu;

constexpr uint32_t fp16_bits = 0x8fff'e000;

constexpr Layout layout_of(config::DataFormat format) {
  using enum config::DataFormat;
  switch (format) {
    case tf32: return Layout::tf32;
    case fp16:
    case fp8:
    case bfp8a:
    case bfp4a:
    case bfp2a:
    case int8: return Layout::fp16;
    default: return Layout::bf16;
  }
}

constexpr uint32_t bits_in(Layout layout) {
  return layout == Layout::bf16 ? bf16_mask : layout == Layout::tf32 ? tf32_mask : fp16_bits;
}

/// Moves between SrcB and Dst go by SrcA's fields, though the format that is implied is SrcB's.
template <const fields::SrcFormat& format>
Layout src_layout(const Context& context, int src) {
  if (context.read(fields::forces_fp16) != 0) return Layout::fp16;
  if (context.arch() == Arch::blackhole && context.read(format.not_implied) == 0) {
    return layout_of(context.registers.src[src].for_matrix_unit().format);
  }
  const bool overridden = context.read(format.overridden) != 0;
  return layout_of(static_cast<config::DataFormat>(overridden ? context.read(format.override_value)
                                                              : context.read(format.configured)));
}

bool dst_is_wide(const Context& context) {
  return context.read(fields::forces_fp16) == 0 &&
         (context.read(fields::fp32_dst) | context.read(fields::int8_math)) != 0;
}

uint32_t dst_offset(const Context& context) {
  return context.read(config::math_dst_offset) + context.thread.rwc.dst.value + context.read(config::dst_base);
}

// Rows are masked to a multiple of their `alignment`, and never checked.

DstRows dst_rows_at(uint32_t word, const Context& context, uint32_t alignment, bool wide) {
  return {static_cast<uint16_t>((word + dst_offset(context)) & (dst_rows - alignment)), wide,
          context.read(fields::reads_undefined_dst) != 0};
}

SrcRows fixed_src_rows(const Context& context, int src, uint32_t first) {
  return {static_cast<uint8_t>(src), static_cast<uint8_t>(context.registers.src[src].matrix_bank),
          static_cast<uint8_t>(first)};
}

SrcRows src_rows_at(const Context& context, int src, uint32_t offset, uint32_t alignment) {
  return fixed_src_rows(context, src, (offset + context.thread.rwc.src[src].value) & (src_rows - alignment));
}

[[gnu::cold, gnu::noinline]] void warn_undefined(const Context& context, std::string_view message) {
  context.warn(Diagnostic::Kind::undefined, message);
}

void set_formats(Arithmetic& to, const Context& context) {
  const Layout a = src_layout<fields::src_a_format>(context, src_a);
  const Layout b = src_layout<fields::src_b_format>(context, src_b);
  const bool integers = context.read(fields::int8_math) != 0;
  to.dst.wide = dst_is_wide(context);
  if (to.dst.wide && integers) {
    to.mode.operands = MatrixOperands::int8;
    to.mode.dst = DstFormat::int32;
    to.a_bits = to.b_bits = tf32_mask;
  } else if (a == Layout::fp16) {
    to.mode.operands = MatrixOperands::fp16;
    to.mode.dst = to.dst.wide ? DstFormat::fp32 : DstFormat::fp16;
    to.a_bits = to.b_bits = fp16_bits;
  } else {
    to.mode.dst = to.dst.wide ? DstFormat::fp32 : DstFormat::bf16;
    to.a_bits = bits_in(a);
    to.b_bits = bits_in(b);
  }
}

/// The index takes the low half of a 32-bit row, which leaves no room for a TF32 or an integer beside it.
DstFormat format_beside_index(const Arithmetic& pool) {
  if (pool.a_bits == tf32_mask) return DstFormat::int32;
  return pool.mode.operands == MatrixOperands::fp16 ? DstFormat::fp16 : DstFormat::bf16;
}

}  // namespace

RowOffsets row_offsets(const Context& context) {
  return {context.read(config::math_dst_offset) + context.read(config::dst_base), context.read(fields::first_phase),
          context.read(fields::stochastic_rounding) != 0};
}

void resolve_rows(Arithmetic& op, uint32_t word, const RowOffsets& offsets, const Context& context) {
  const Rwc& rwc = context.thread.rwc;
  op.mode.phase = (rwc.fidelity + offsets.phase) % 4;
  // 7 masks a row with 0x3f9, so the rows that a broadcast MVMUL writes may be the odd ones.
  const uint32_t alignment = op.kind == Arithmetic::Kind::dot && op.one_b_row ? 7 : op.rows;
  op.dst.first = (word + offsets.dst + rwc.dst.value) & (dst_rows - alignment);
  op.a.first = rwc.src[src_a].value & (src_rows - (op.kind == Arithmetic::Kind::maximum ? 16 : 8));
  op.b.first = rwc.src[src_b].value & (src_rows - (op.one_b_row ? 1 : 8));
  if (op.op != FpuOp::mul && op.mode.phase != 0 && op.mode.operands != MatrixOperands::int8) {
    warn_undefined(context, "ELWADD or ELWSUB runs in a fidelity phase other than 0, which scales its result down");
  }
  if (offsets.stochastic) {
    warn_undefined(context, "the matrix unit's stochastic rounding is not documented, so it rounds to nearest here");
  }
}

void resolve_rows(MoveToDst& op, uint32_t word, const RowOffsets& offsets, const Context& context) {
  op.from = src_rows_at(context, op.from.src, bit_field(word, 22, 17), op.one_row ? 1 : op.rows);
  op.to.first = (word + offsets.dst + context.thread.rwc.dst.value) & (dst_rows - op.rows);
}

SFPUSIM_FLATTEN Arithmetic resolve_arithmetic(uint32_t word, const Context& context) {
  Arithmetic to;
  set_formats(to, context);
  to.mode.arch = context.arch();
  to.mode.keeps_denormals = context.read(fields::keeps_denormals) != 0;

  const Opcode opcode = opcode_of(word);
  switch (opcode) {
    case Opcode::mvmul: to.one_b_row = bit_set(word, 19); break;
    case Opcode::dotpv: break;
    case Opcode::gapool: to.rows = 4; break;
    case Opcode::elwadd:
    case Opcode::elwsub:
      to.op = opcode == Opcode::elwadd ? FpuOp::add : FpuOp::sub;
      to.accumulates = bit_set(word, 21);
      [[fallthrough]];
    case Opcode::elwmul:
      to.kind = Arithmetic::Kind::element;
      to.one_b_column = bit_set(word, 19);
      to.one_b_row = bit_set(word, 20);
      break;
    case Opcode::mpool3s1:
    case Opcode::mpool3s2:
    case Opcode::gmpool:
      to.kind = Arithmetic::Kind::maximum;
      to.rows = 4;
      to.finds_index = bit_set(word, 14);
      if (to.finds_index) to.mode.dst = format_beside_index(to);
      if (opcode != Opcode::gmpool) to.a_bits = 0;
      break;
    default: to.a_bits = 0;  // What is left of Grayskull's convolutions and means adds zero.
  }

  to.dst.reads_undefined = context.arch() == Arch::blackhole && context.read(fields::reads_undefined_dst) != 0;
  to.a = fixed_src_rows(context, src_a, 0);
  to.b = fixed_src_rows(context, src_b, 0);
  resolve_rows(to, word, row_offsets(context), context);
  return to;
}

SFPUSIM_FLATTEN MoveToDst resolve_move_to_dst(uint32_t word, const Context& context) {
  MoveToDst to;
  const bool from_a = opcode_of(word) == Opcode::mova2d || opcode_of(word) == Opcode::movdbga2d;
  const int src = from_a ? src_a : src_b;
  to.layout = src_layout<fields::src_a_format>(context, src);
  if (from_a) {
    to.rows = bit_set(word, 13) ? 8 : 1;
    to.bits = tf32_mask;
  } else {
    const uint32_t mode = word >> (context.arch() == Arch::blackhole ? 11 : 12);
    to.one_column = bit_set(mode, 0);
    to.one_row = bit_set(mode, 1);
    to.rows = to.one_row ? 8 : bit_set(mode, 2) ? 4 : 1;
    to.bits = bits_in(src_layout<fields::src_b_format>(context, src_b));
  }
  to.low_half = bit_set(word, 23);
  if (to.low_half && to.layout == Layout::tf32) {
    warn_undefined(context, "TF32 cannot be moved to the low half of a row of Dst");
    to.low_half = false;
  }
  to.flushes = context.read(fields::keeps_denormals) == 0;
  to.from = src_rows_at(context, src, bit_field(word, 22, 17), to.one_row ? 1 : to.rows);
  to.to = dst_rows_at(word, context, to.rows, to.low_half || to.layout == Layout::tf32);
  return to;
}

SFPUSIM_FLATTEN MoveFromDst resolve_move_from_dst(uint32_t word, const Context& context) {
  MoveFromDst to;
  const int src = opcode_of(word) == Opcode::movd2a ? src_a : src_b;
  to.rows = bit_set(word, 13) ? 4 : 1;
  to.layout = src_layout<fields::src_a_format>(context, src);
  to.low_half = bit_set(word, 23);
  to.from = dst_rows_at(word, context, to.rows, dst_is_wide(context));
  to.to = src_rows_at(context, src, bit_field(word, 22, 17), to.rows);
  if (!to.from.wide && (to.low_half || to.layout == Layout::tf32)) {
    warn_undefined(context, "a 16-bit Dst holds no TF32 and has no low half to move to SrcA or SrcB");
    to.low_half = false;
    if (to.layout == Layout::tf32) to.layout = Layout::bf16;
  }
  return to;
}

MoveInSrc resolve_movb2a(uint32_t word, const Context& context) {
  const uint8_t rows = bit_set(word, 13) ? 4 : 1;
  return {.from = src_rows_at(context, src_b, bit_field(word, 5, 0), rows),
          .to = src_rows_at(context, src_a, bit_field(word, 22, 17), rows),
          .rows = rows,
          .flushes = context.read(fields::keeps_denormals) == 0};
}

MoveInSrc resolve_shiftxa(uint32_t word, const Context& context, uint32_t last_src_a_row) {
  if (!bit_set(word, 1)) warn_undefined(context, "SHIFTXA's direction is neither 2 (right) nor 3 (left)");
  return {.from = fixed_src_rows(context, src_a, last_src_a_row & 0x30),
          .to = fixed_src_rows(context, src_a, 0),
          .rows = static_cast<uint8_t>(bit_set(word, 1) ? 16 : 0),
          .shift = static_cast<int8_t>(bit_set(word, 0) ? 1 : -1)};
}

MoveInSrc resolve_shiftxb(uint32_t word, const Context& context) {
  const SrcRows row = src_rows_at(context, src_b, bit_field(word, 5, 0), 1);
  return {.from = row, .to = row, .shift = 1, .rotates = !bit_set(word, 10)};
}

Transposition resolve_trnspsrcb(const Context& context) { return {fixed_src_rows(context, src_b, 16)}; }

SrcFill resolve_zerosrc(uint32_t word, const Context& context) {
  SrcFill to{.a_word = bit_set(word, 4) ? tf32_mask : 0};
  for (const int which : {src_a, src_b}) {
    const Src& src = context.registers.src[which];
    const uint32_t banks = bit_set(word, 2) ? 3 : 1 << (bit_set(word, 3) ? src.matrix_bank : src.unpacker_bank);
    to.banks[which] = bit_set(word, which) ? banks : 0;
  }
  return to;
}

// On the ISA page, Blackhole's ZEROACC skips the swizzle of 32-bit rows, takes the width of one row from its own bit
// alone, and adds its face to the offset that picks a half; and Wormhole's can clear a second row. ttsim clears the
// rows that the other instructions address by those numbers, and so does this.
DstMarking resolve_zeroacc(uint32_t word, const Context& context) {
  using enum DstMarking::View;
  const bool blackhole = context.arch() == Arch::blackhole;
  const bool asks_wide = bit_set(word, blackhole ? 18 : 21);
  const bool reverts = bit_set(word, blackhole ? 17 : 18);
  if (blackhole ? bit_set(word, 21) : reverts) warn_undefined(context, "this chip's ZEROACC has no such mode");
  const DstMarking::View plain = blackhole ? narrow : stored;
  const uint32_t where = bit_field(word, 9, 0);
  const auto marking = [&](DstMarking::View view, uint32_t first, uint32_t rows) {
    return DstMarking{view, static_cast<uint16_t>(first), static_cast<uint16_t>(rows), reverts};
  };

  switch (bit_field(word, 20, 19)) {
    case 0: {
      const bool is_wide = (blackhole && asks_wide) || dst_is_wide(context);
      return marking(is_wide ? wide : plain, (where + dst_offset(context)) % dst_rows, 1);
    }
    case 1: {
      const uint32_t faces = asks_wide ? 32 : 64;
      uint32_t face = blackhole ? where : where % 256;
      const bool is_relative = blackhole && context.read(fields::zeroacc_is_absolute) == 0;
      if (is_relative && dst_offset(context) % dst_rows >= faces * 8) face += faces / 2;
      // Kernels name a face beyond the last in order to do nothing but step the counters.
      return face < faces ? marking(asks_wide ? wide : plain, face * 16, 16) : DstMarking{};
    }
    case 2: return marking(stored, where % 2 * dst_rows / 2, dst_rows / 2);
    default: return marking(stored, 0, dst_rows);
  }
}

}  // namespace sfpusim::tensix::matrix
