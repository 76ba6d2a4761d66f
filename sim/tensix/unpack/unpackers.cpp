#include "sim/tensix/unpack/unpackers.hpp"

#include "arch/config/unpack.hpp"
#include "arch/opcodes.hpp"
#include "arch/unpack_costs.hpp"
#include "base/bit_field.hpp"
#include "sim/tensix/unpack/nop.hpp"
#include "sim/tensix/unpack/transfer.hpp"

namespace sfpusim::tensix {
namespace {

uint32_t read_section(const Context& context, const config::Field& from, uint32_t unpacker) {
  return context.read(from, unpacker * config::unpack::section_words(context.arch()));
}

void count_context(int unpacker, uint32_t from, const Context& context) {
  const uint32_t last = read_section(context, config::unpack::uses_last_context, unpacker) != 0
                            ? read_section(context, config::unpack::last_context, unpacker)
                            : (1 << read_section(context, config::unpack::log2_contexts, unpacker)) - 1;
  context.thread.unpack_context[unpacker] = from < last ? from + 1 : 0;
}

void step_unpack_adc(UnpacrWord word, ThreadRegisters& thread) {
  for (uint32_t channel = 0; channel < 2; ++channel) {
    thread.adc[word.unpacker()][channel].add(AdcChannel::y, word.y_step(channel));
    thread.adc[word.unpacker()][channel].add(AdcChannel::z, word.z_step(channel));
  }
}

void hand_over_bank(int unpacker, config::DataFormat format, const Context& context) {
  context.registers.src[unpacker].for_unpacker().format = format;
  context.set_data_valid(unpacker);
}

/// STREAM_MSG_DATA_CLEAR_REG_INDEX of one of the NoC overlay's streams.
void free_stream_message(uint32_t stream, const Context& context) {
  const uint32_t index = context.arch() == Arch::blackhole ? 266 : 22;
  context.surroundings.write_register(0xffb4'0000 + 0x1000 * stream + 4 * index, 1);
}

}  // namespace

Cycles Unpackers::execute(uint32_t word, const Context& context) {
  return opcode_of(word) == Opcode::unpacr ? unpacr(word, context) : unpacr_nop(word, context);
}

Cycles Unpackers::unpacr(uint32_t word, const Context& context) {
  const UnpacrWord fields{word};
  const int unpacker = fields.unpacker();
  if (fields.only_counts_context()) {
    count_context(unpacker, context.thread.unpack_context[unpacker], context);
    return unpack_costs::without_data;
  }
  // The starts of compressed rows are read from L1 each time, so there is no cache of them to flush.
  if (fields.only_flushes_cache()) return unpack_costs::without_data;
  // Even an unpack to Dst waits for SrcA.
  if (context.registers.src[unpacker].for_unpacker().data_valid) return blocked;

  const UnpackTransfer transfer = resolve_unpack(fields, context);
  apply_unpack(transfer, context);

  if (fields.multi_context() && fields.uses_context_counter()) count_context(unpacker, transfer.context, context);
  step_unpack_adc(fields, context.thread);
  if (transfer.adc_thread != context.thread_number) {
    step_unpack_adc(fields, context.registers.threads[transfer.adc_thread]);
  }
  if (unpacker == src_a) wrote_dst_ = transfer.to_dst();
  if (fields.flips()) {
    check_hand_over(unpacker, context);
    hand_over_bank(unpacker, transfer.out, context);
  } else if (read_section(context, config::unpack::advances_src_row, unpacker) != 0) {
    const uint32_t base = context.read(unpacker == src_a ? config::src_a_set_base : config::src_b_set_base);
    context.thread.src_row[unpacker] = (context.thread.src_row[unpacker] + 16 + 16 * base) % src_rows;
  }
  return transfer.cycles;
}

Cycles Unpackers::unpacr_nop(uint32_t word, const Context& context) {
  const int unpacker = UnpacrWord{word}.unpacker();
  const UnpackNop nop = resolve_unpack_nop(word, context);
  Src& src = context.registers.src[unpacker];
  if (nop.wait == UnpackNop::Wait::own_bank && src.for_unpacker().data_valid) return blocked;
  if (nop.wait == UnpackNop::Wait::matrix_bank && src.for_matrix_unit().data_valid) return blocked;

  clear_src(nop, src);
  if (nop.flips) {
    if (src.for_unpacker().data_valid) {
      context.warn(Diagnostic::Kind::hazard, "UNPACR_NOP gives the matrix unit a Src bank that it still has");
    }
    const bool blackhole = context.arch() == Arch::blackhole;
    if (!blackhole || nop.clear == UnpackNop::Clear::none) check_hand_over(unpacker, context);
    const uint32_t row = context.thread.src_row[unpacker];
    const auto format = static_cast<config::DataFormat>(read_section(context, config::unpack::out_format, unpacker));
    hand_over_bank(unpacker, format, context);
    if (blackhole) context.thread.src_row[unpacker] = row;
  }
  switch (nop.write) {
    case UnpackNop::Write::none: break;
    case UnpackNop::Write::configured_stream:
      free_stream_message(context.read(config::unpack::overlay_stream, unpacker), context);
      break;
    case UnpackNop::Write::named_stream: free_stream_message(bit_field(word, 21, 16), context); break;
    case UnpackNop::Write::any_register: set_register(word, context); break;
  }
  return unpack_costs::without_data;
}

/// Silicon then writes one bank while it waits for the other. Here the two stay together.
void Unpackers::check_hand_over(int unpacker, const Context& context) const {
  if (unpacker != src_a || !wrote_dst_) return;
  context.warn(Diagnostic::Kind::erratum,
               "SrcA is given to the matrix unit after an UNPACR to Dst, with no UNPACR to SrcA between: "
               "on a card, later data goes to the wrong bank");
}

void Unpackers::set_register(uint32_t word, const Context& context) {
  // Two bases share 24 bits: of Wormhole's RISCV_TDMA_REG_CLK_GATE_EN, or of a section of Blackhole's configuration.
  // They are taken to be laid out as the packers' are.
  const bool blackhole = context.arch() == Arch::blackhole;
  const uint32_t bases = blackhole ? read_section(context, config::unpack::register_bases, bit_field(word, 22, 22))
                                   : context.surroundings.read_register(0xffb1'1024) >> 8;
  const uint32_t which = bit_set(word, blackhole ? 15 : 22) ? 1 : 0;
  const uint32_t base = (bases >> (20 + 2 * which) & 3) << 18 | (bases >> 10 * which & 0x3ff) << 2;

  uint32_t value = bit_field(word, 14, 4);
  if (bit_set(word, 3)) {
    uint32_t& sum = running_sum_[UnpacrWord{word}.unpacker()];
    sum = value == 0 ? 0 : (sum + value) & 0x1'ffff;
    if (value == 0) return;
    value = sum;
  }
  context.surroundings.write_register(0xffb0'0000 | base | bit_field(word, 21, 16) << 12, value);
}

}  // namespace sfpusim::tensix
