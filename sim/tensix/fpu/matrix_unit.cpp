#include "sim/tensix/fpu/matrix_unit.hpp"

#include <fmt/core.h>

#include "arch/matrix_costs.hpp"
#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"
#include "base/error.hpp"
#include "sim/tensix/fpu/apply.hpp"
#include "sim/tensix/fpu/resolve.hpp"

namespace sfpusim::tensix {
namespace {

bool has_data(const Context& context, int src) { return context.registers.src[src].for_matrix_unit().data_valid; }

constexpr bool is_pool(Opcode opcode) {
  using enum Opcode;
  return opcode == gmpool || opcode == gapool || opcode == mpool3s1 || opcode == mpool3s2 || opcode == apool3s1 ||
         opcode == apool3s2;
}

/// Blackhole's AddrMod has a third bit: below the other two, or above them where bit 14 asks for an index.
[[gnu::always_inline]] inline void step_counters(uint32_t word, const Context& context) {
  uint32_t addr_mod = bit_field(word, 16, 15);
  if (context.arch() == Arch::blackhole) addr_mod = word >> (is_pool(opcode_of(word)) ? 15 : 14) & 7;
  context.thread.rwc.modify(addr_mod, context.thread.config, context.arch());
}

/// Unlike the flips of other instructions, this gives a bank back even if the thread is set to keep it.
void clear_data_valid(uint32_t word, Registers& registers) {
  for (const int which : {src_a, src_b}) {
    Src& src = registers.src[which];
    if (bit_set(word, 0)) {
      src.banks[0].data_valid = src.banks[1].data_valid = false;
      src.unpacker_bank = src.matrix_bank = 0;
    } else if (bit_set(word, 22 + which)) {
      src.for_matrix_unit().data_valid = false;
      if (!bit_set(word, 1)) src.matrix_bank ^= 1;
    }
  }
}

[[gnu::cold, gnu::noinline]] void warn_unspecified(uint32_t word, const Context& context, std::string_view effect) {
  context.warn(Diagnostic::Kind::undefined,
               fmt::format("the ISA documentation does not specify {}; here it {}", mnemonic(opcode_of(word)), effect));
}

[[gnu::cold, gnu::noinline]] void warn_erratum(uint32_t word, const Context& context, const matrix::Erratum& erratum) {
  context.warn(Diagnostic::Kind::erratum,
               fmt::format("{} wrote {:g} to Dst where the sum is {:g}: Wormhole makes a sum 2^27 times too large when "
                           "it cancels to exactly minus one in the last place of a 32-bit Dst",
                           mnemonic(opcode_of(word)), float_of(erratum.wrong), float_of(erratum.right)));
}

}  // namespace

Cycles MatrixUnit::execute(uint32_t word, const Context& context) {
  using enum Opcode;
  Registers& registers = context.registers;
  switch (opcode_of(word)) {
    case mvmul:
    case dotpv:
    case gapool:
    case gmpool:
    case elwadd:
    case elwsub:
    case elwmul: return compute(word, context);
    case conv3s1:
    case conv3s2:
    case mfconv3s1:
    case apool3s1:
    case apool3s2:
    case mpool3s1:
    case mpool3s2:
      if (compute(word, context) == blocked) return blocked;
      warn_unspecified(word, context, "takes SrcA to be zero");
      break;

    case mova2d:
    case movb2d:
    case movb2a:
      if (!has_data(context, opcode_of(word) == mova2d ? src_a : src_b)) return blocked;
      [[fallthrough]];
    case movdbga2d:
    case movdbgb2d:
    case movd2a:
    case movd2b: move(word, context); break;

    case shiftxa:
      if (!has_data(context, src_a)) return blocked;
      apply(matrix::resolve_shiftxa(word, context, last_src_a_row_), registers);
      break;
    case shiftxb:
      if (!has_data(context, src_b)) return blocked;
      apply(matrix::resolve_shiftxb(word, context), registers);
      step_counters(word, context);
      return matrix_costs::shiftxb;
    case trnspsrcb:
      if (!has_data(context, src_b)) return blocked;
      apply(matrix::resolve_trnspsrcb(context), registers);
      break;

    case zerosrc: apply(matrix::resolve_zerosrc(word, context), registers); break;
    case zeroacc:
      apply(matrix::resolve_zeroacc(word, context), registers);
      if (!bit_set(word, 20)) step_counters(word, context);  // Not for half of Dst, or all.
      break;

    case setrwc:
      context.thread.rwc.set(word);
      context.flip_src(bit_field(word, 23, 22));
      break;
    case incrwc: context.thread.rwc.increment(word); break;
    case cleardvalid: clear_data_valid(word, registers); break;
    case gatesrcrst: break;  // It empties a cache of SrcB, which is never stale here.

    case trnspsrca:
      if (!has_data(context, src_a)) return blocked;
      [[fallthrough]];
    case setibrwc: warn_unspecified(word, context, "does nothing"); break;
    default: fail(ErrorKind::input, "{:#010x} is not an instruction of the matrix unit", word);
  }
  return matrix_costs::instruction;
}

[[gnu::always_inline]] inline void MatrixUnit::carry_out(const matrix::Arithmetic& op, uint32_t word,
                                                         const Context& context) {
  last_src_a_row_ = op.a.first;
  step_counters(word, context);
  const matrix::Erratum erratum = apply(op, context.registers, split_);
  if (erratum.wrong != 0) warn_erratum(word, context, erratum);
  if (const uint32_t flips = bit_field(word, 23, 22); flips != 0) context.flip_src(flips);
}

Cycles MatrixUnit::compute(uint32_t word, const Context& context) {
  if (!has_data(context, src_a) || !has_data(context, src_b)) return blocked;
  carry_out(matrix::resolve_arithmetic(word, context), word, context);
  return matrix_costs::instruction;
}

uint32_t MatrixUnit::compute_all(std::span<const Pushed> words, Context& context) {
  constexpr uint32_t rows_and_flips = 0xc1'bfff;
  if (!has_data(context, src_a) || !has_data(context, src_b)) return 0;
  const uint32_t first = words[0].word;
  const uint32_t free = rows_and_flips | (is_pool(opcode_of(first)) ? 0 : 1 << 14);
  matrix::Arithmetic op = matrix::resolve_arithmetic(first, context);
  const matrix::RowOffsets offsets = matrix::row_offsets(context);
  for (uint32_t done = 1;; ++done) {
    const uint32_t word = words[done - 1].word;
    carry_out(op, word, context);
    if (bit_field(word, 23, 22) != 0 || done == words.size() || ((words[done].word ^ first) & ~free) != 0) return done;
    context.pc = words[done].pc;
    matrix::resolve_rows(op, words[done].word, offsets, context);
  }
}

/// A tile is copied by one MOVA2D, many times over.
uint32_t MatrixUnit::copy_all(std::span<const Pushed> words, Context& context) {
  if (!has_data(context, src_a)) return 0;
  const uint32_t word = words[0].word;
  matrix::MoveToDst op = matrix::resolve_move_to_dst(word, context);
  const matrix::RowOffsets offsets = matrix::row_offsets(context);
  for (uint32_t done = 1;; ++done) {
    apply(op, context.registers);
    last_src_a_row_ = op.from.first;
    step_counters(word, context);
    if (done == words.size() || words[done].word != word) return done;
    matrix::resolve_rows(op, word, offsets, context);
  }
}

Ran MatrixUnit::execute(std::span<const Pushed> words, Context& context) {
  using enum Opcode;
  const auto ran = [](uint32_t count) { return Ran{count, static_cast<Cycles>(count) * matrix_costs::instruction}; };
  switch (opcode_of(words[0].word)) {
    case mvmul:
    case gapool:
    case elwadd:
    case elwsub:
    case elwmul: return ran(compute_all(words, context));
    case mova2d:
      if (!bit_set(words[0].word, 23)) return ran(copy_all(words, context));
      [[fallthrough]];
    default: {
      const Cycles cycles = execute(words[0].word, context);
      return {cycles == blocked ? 0U : 1U, cycles};
    }
  }
}

void MatrixUnit::move(uint32_t word, const Context& context) {
  const auto move_rows = [&](const auto& op, const matrix::SrcRows& rows) {
    apply(op, context.registers);
    last_src_a_row_ = rows.src == src_a ? rows.first : context.thread.rwc.src[src_a].value;
  };
  const Opcode opcode = opcode_of(word);
  if (opcode == Opcode::movb2a) {
    const matrix::MoveInSrc op = matrix::resolve_movb2a(word, context);
    move_rows(op, op.to);
  } else if (opcode == Opcode::movd2a || opcode == Opcode::movd2b) {
    const matrix::MoveFromDst op = matrix::resolve_move_from_dst(word, context);
    move_rows(op, op.to);
  } else {
    const matrix::MoveToDst op = matrix::resolve_move_to_dst(word, context);
    move_rows(op, op.from);
  }
  step_counters(word, context);
}

}  // namespace sfpusim::tensix
