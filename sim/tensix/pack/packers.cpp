// PACR: each is resolved into rows and a conversion, which are then applied.
#include "sim/tensix/pack/packers.hpp"

#include <algorithm>

#include "arch/opcodes.hpp"
#include "arch/pack_costs.hpp"
#include "sim/tensix/pack/addresses.hpp"

namespace sfpusim::tensix {
namespace {

using packing::Conversion;
using packing::Packer;
using packing::Pacr;
using packing::Rows;
using packing::Settings;

/// Blackhole's CtxtCtrl.
enum ContextControl : uint8_t { context_of_word, stepped_context, reset_context, stepped_context_without_wrap };

template <Arch arch>
[[gnu::noinline]] void change_conversion(Packer& packer, Settings<arch> read, const Context& context) {
  packer.key = conversion_key(read);
  packer.conversion = packing::resolve_conversion(context, read.packer);
  packer.routine = packing::vector_routine(packer.conversion);
}

template <Arch arch>
void refresh_conversion(Packer& packer, const Settings<arch>& read, const Context& context) {
  const packing::ConversionKey key = conversion_key(read);
  uint32_t changes = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < key.size(); ++i) changes |= key[i] ^ packer.key[i];
  if (changes != 0) change_conversion(packer, read, context);
}

template <Arch arch>
bool counts_exponents(const Context& context) {
  constexpr config::Location counts = config::pack::counts_exponents.on(arch);
  const auto counting = [&](size_t thread) {
    return counts.of(context.registers.threads[thread].config[counts.word]) != 0;
  };
  return counting(0) || counting(1) || counting(2);
}

/// Readies a packer for datums, and gives their number by the X counters.
template <Arch arch>
uint32_t begin_packing(Packer& packer, const Settings<arch>& read, Pacr pacr, const Adc& adc, Rows& rows,
                       const Context& context) {
  refresh_conversion(packer, read, context);
  if (!packer.conversion.warning.empty()) context.warn(Diagnostic::Kind::undefined, packer.conversion.warning);
  if (!packer.output.is_open()) {
    packer.output.open(destination(read, adc[1], packer.conversion, packer.offset));
    packer.position = {};
  }
  rows.zeros = pacr.zeros();
  rows.counts_exponents = counts_exponents<arch>(context);

  const uint32_t first = adc[0].value[AdcChannel::x];
  const uint32_t end = adc[1].value[AdcChannel::x] + 1;
  if (end >= first) return end - first;
  context.warn(Diagnostic::Kind::undefined, "PACR's X counters end before they start, so nothing is packed here");
  return 0;
}

[[gnu::always_inline]] inline void apply_rows(Packer& packer, const Rows& rows, const Context& context) {
  if (packer.watcher != nullptr) packer.watcher->packing(rows, packer, context);
  const bool vectors = packer.routine != nullptr && suits_vectors(rows, packer.conversion, packer.output);
  (vectors ? packer.routine : packing::pack_datums)(rows, packer.conversion, packer.output, packer.seen, context);
}

/// Blackhole's ZeroWrite with no interface selected writes as many zeros as the X counters say.
void write_zeros(Packer& packer, uint32_t count, Rows& rows, const Context& context) {
  rows.masked = false;
  for (rows.count = 1; count != 0; count -= std::popcount(rows.columns[0])) {
    rows.columns[0] = packing::columns_between(0, std::min<uint32_t>(count, dst_columns));
    apply_rows(packer, rows, context);
  }
}

/// Gives the number of datums.
uint32_t read_interfaces(Packer& packer, const Settings<Arch::blackhole>& read, Pacr pacr, const Adc& adc,
                         const Context& context) {
  Rows rows;
  uint32_t count = begin_packing(packer, read, pacr, adc, rows, context);
  const uint32_t first_column = adc[0].value[AdcChannel::x] % dst_columns;
  describe_rows(read, packer, first_column, rows);
  rows.padding = pacr.padding();
  if (pacr.zeros() && pacr.selection() == 0) {
    write_zeros(packer, count, rows, context);
    return count;
  }
  if (first_column + count > dst_columns) {
    context.warn(Diagnostic::Kind::undefined, "PACR's X counters run past the end of a row");
    count = dst_columns - first_column;
  }
  rows.whole = count == dst_columns;
  rows.columns.fill(packing::columns_between(first_column, first_column + count));

  uint32_t interfaces = pacr.selection() == 0 ? 0b1111 : pacr.selection();
  if (read.own(config::pack::stops_at_end_of_face) != 0) {
    const uint32_t left = read(config::pack::rows_per_face, read.packer) - packer.position.row;
    if (left >= 1 && left <= 4) interfaces = (1 << left) - 1;
  }
  const uint32_t first_row = first_datum(read, adc[0], packer.conversion, rows) / dst_columns;
  if (!pacr.strided() && interfaces << first_row % 4 > 0b1111) {
    context.warn(Diagnostic::Kind::undefined, "PACR reads rows of Dst that are not in one aligned group of four");
  }
  take_interfaces(first_row, interfaces, pacr.strided(), packer.conversion, context.registers.dst, rows);
  mask_by_rows(read, packer.position, rows);
  apply_rows(packer, rows, context);
  return count * rows.count;
}

/// The same for plain PACRs that follow one of their kind, as far as each reads four whole rows. Gives how many.
size_t add_quads(Packer& packer, std::span<const Pushed> words, const Context& context) {
  const Settings<Arch::blackhole> read{context.bank(), 0};
  const Conversion& how = packer.conversion;
  Adc& adc = context.thread.adc[packer_adc];
  if (words.empty() || packer.routine == nullptr || !how.warning.empty() || packer.watcher != nullptr) return 0;
  if (adc[0].value[AdcChannel::x] != 0 || adc[1].value[AdcChannel::x] != dst_columns - 1) return 0;
  Rows rows;
  rows.counts_exponents = counts_exponents<Arch::blackhole>(context);
  describe_rows(read, packer, 0, rows);
  if (rows.masked || !suits_vectors(rows, how, packer.output) || how.reading == packing::Reading::saturated_int8)
    return 0;
  if (read.own(config::pack::stops_at_end_of_face) != 0) return 0;

  size_t done = 0;
  for (; done < words.size(); ++done) {
    const uint32_t first_row = first_datum(read, adc[0], how, rows) / dst_columns;
    if (first_row % 4 != 0) break;
    const uint32_t index = how.wide ? context.registers.dst.wide(first_row) : context.registers.dst.narrow(first_row);
    for (uint32_t i = 0; i < 4; ++i) rows.row[rows.count + i] = index + i;
    rows.count += 4;
    advance_rows(read, packer.position, 4);
    packing::modify(adc,
                    context.thread.config[config::pack::modifier.blackhole.word + Pacr{words[done].word}.modifier()]);
    if (rows.count == Rows::capacity) apply_rows(packer, rows, context), rows.count = 0;
  }
  if (rows.count != 0) apply_rows(packer, rows, context);
  return done;
}

template <Arch arch>
void end_packing(Packer& packer, const Settings<arch>& read, Pacr pacr, const Context& context) {
  if (packer.conversion.compresses && !pacr.concatenates()) packer.output.end_row(packer.conversion, context);
  if (!pacr.last() && !pacr.flush()) return;
  const uint32_t size = packer.output.is_open() ? packer.output.close(packer.conversion, context) : 0;
  if (!pacr.last()) return;
  packing::TileSizes& sizes = packer.sizes;
  sizes.last = size;
  sizes.last_thread = context.thread_number;
  sizes.total[context.thread_number] += size + read.own(config::pack::counts_header[read.packer % 2]);
  if (read.own(config::pack::queues_sizes) != 0 && sizes.queued < sizes.queue.size()) {
    sizes.queue[sizes.queued++] = {sizes.last, packer.output.all_zero_rows()};
  }
}

template <Arch arch>
Cycles cycles_to_pack(uint32_t datums, const Conversion& how) {
  constexpr uint32_t bits_per_cycle = 8 * chip_costs(arch).pack_bytes_per_cycle / (arch == Arch::wormhole ? 4 : 1);
  const auto writes = static_cast<Cycles>((datums * how.output_bits + bits_per_cycle - 1) / bits_per_cycle);
  return std::max<Cycles>(how.sum == packing::L1Sum::none ? writes : writes * pack_costs.accumulate, pack_costs.issue);
}

}  // namespace

Cycles Packers::execute(uint32_t word, const Context& context) {
  switch (opcode_of(word)) {
    case Opcode::pacr:
      return context.arch() == Arch::blackhole ? pack_on_blackhole(word, context) : pack_on_wormhole(word, context);
    case Opcode::pacr_setreg: set_register(word, context); break;
    case Opcode::setdmareg: read_state(word, context); break;
    case Opcode::clrexphist:
      for (Packer& packer : packers_) packer.seen = {};
      break;
    default: context.warn(Diagnostic::Kind::undefined, "the packers do not have this instruction");
  }
  return pack_costs.issue;
}

Ran Packers::pack(std::span<const Pushed> words, const Context& context) {
  constexpr uint32_t modifier_bits = 3 << 15;
  const uint32_t first = words[0].word;
  const Cycles cycles = execute(first, context);
  // Blackhole packs a tile four rows at a time. After the first, those with no other field set only add their rows.
  const auto is_plain = [](uint32_t word) {
    return (word & ~modifier_bits) == static_cast<uint32_t>(Opcode::pacr) << 24;
  };
  if (context.arch() != Arch::blackhole || !is_plain(first)) return {1, cycles};
  size_t count = 1;
  while (count < words.size() && is_plain(words[count].word)) ++count;
  count = 1 + add_quads(packers_[0], words.subspan(1, count - 1), context);
  return {static_cast<uint32_t>(count), static_cast<Cycles>(count) * cycles};
}

Cycles Packers::pack_on_wormhole(uint32_t word, const Context& context) {
  const Pacr pacr{word};
  const uint32_t selection = std::max(pacr.selection(), 1U);
  if ((selection & (selection - 1)) != 0 && selection != 0b0011 && selection != 0b1100 && selection != 0b1111) {
    context.warn(Diagnostic::Kind::undefined, "PACR selects a set of packers of which a card may ignore some");
  }
  Cycles cycles = pack_costs.issue;
  uint32_t used_adcs = 0;
  for (uint32_t i = 0; i < packers_.size(); ++i) {
    if ((selection >> i & 1) == 0) continue;
    Packer& packer = packers_[i];
    const Settings<Arch::wormhole> read{context.bank(), i};
    const uint32_t thread = pacr.overrides_thread() ? read.own(config::pack::adc_thread) % 3 : context.thread_number;
    used_adcs |= 1 << thread;
    if (!pacr.flush()) {
      const Adc& adc = context.registers.threads[thread].adc[packer_adc];
      Rows rows;
      const uint32_t count = begin_packing(packer, read, pacr, adc, rows, context);
      uint32_t next = first_datum(read, adc[0], packer.conversion, rows);
      describe_rows(read, packer, next % dst_columns, rows);
      for (const uint32_t end = next + count; next < end;) {
        next = take_rows(next, end, packer.conversion, context.registers.dst, rows);
        // The position starts again with the next tile.
        if (rows.masked || !pacr.last()) mask_by_datums(read, packer.position, rows);
        apply_rows(packer, rows, context);
      }
      cycles = std::max(cycles, cycles_to_pack<Arch::wormhole>(count, packer.conversion));
    }
    end_packing(packer, read, pacr, context);
  }
  const uint32_t modifier = context.thread.config[config::pack::modifier.wormhole.word + pacr.modifier()];
  for (; used_adcs != 0; used_adcs &= used_adcs - 1) {
    packing::modify(context.registers.threads[std::countr_zero(used_adcs)].adc[packer_adc], modifier);
  }
  return cycles;
}

Cycles Packers::pack_on_blackhole(uint32_t word, const Context& context) {
  const Pacr pacr{word};
  if (pacr.context_control() == reset_context) {
    context_ = 0;
    return pack_costs.issue;
  }
  Packer& packer = packers_[0];
  const bool steps = pacr.context_control() != context_of_word;
  const Settings<Arch::blackhole> read{context.bank(), steps ? context_ : pacr.context()};
  Adc& adc =
      (pacr.overrides_thread() ? context.registers.threads[pacr.adc_thread() % 3] : context.thread).adc[packer_adc];
  const uint32_t datums = pacr.flush() ? 0 : read_interfaces(packer, read, pacr, adc, context);
  end_packing(packer, read, pacr, context);
  if (steps) {
    const uint32_t faces = read(config::pack::faces_per_context, context_);
    if (faces != 0)
      context.warn(Diagnostic::Kind::undefined, "auto_ctxt_inc_xys_cnt is ignored: contexts step with tiles");
    if (pacr.last() && (context_ != 3 || pacr.context_control() == stepped_context)) context_ = (context_ + 1) % 4;
  }
  packing::modify(adc, context.thread.config[config::pack::modifier.blackhole.word + pacr.modifier()]);
  return cycles_to_pack<Arch::blackhole>(datums, packer.conversion);
}

}  // namespace sfpusim::tensix
