#include "sim/tensix/thread/address_counters.hpp"

#include "arch/opcodes.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::tensix {
namespace {

/// An override of 0 is the issuing thread, and any other is that thread's number plus one.
template <class Change>
void each_adc(uint32_t word, uint32_t thread_override, const Context& context, Change change) {
  ThreadRegisters& thread = thread_override == 0 ? context.thread : context.registers.threads[thread_override - 1];
  for (int i = 0; i < 3; ++i) {
    if (bit_set(word, 21 + i)) change(thread.adc[i]);
  }
}

/// Four fields of three bits: two axes of channel 0, then the same of channel 1.
template <void (AdcChannel::*change)(uint32_t, uint32_t)>
void change_axes(uint32_t word, uint32_t first_axis, uint32_t chosen, const Context& context) {
  each_adc(word, bit_field(word, 19, 18), context, [&](Adc& adc) {
    for (int i = 0; i < 4; ++i) {
      if (bit_set(chosen, i)) (adc[i / 2].*change)(first_axis + i % 2, bit_field(word >> 3 * i, 8, 6));
    }
  });
}

}  // namespace

Cycles change_address_counters(uint32_t word, const Context& context) {
  using enum AdcChannel::Axis;
  switch (opcode_of(word)) {
    case Opcode::setadc:
      each_adc(word, bit_field(word, 17, 16), context,
               [&](Adc& adc) { adc[bit_field(word, 20, 20)].set(bit_field(word, 19, 18), bit_field(word, 17, 0)); });
      break;
    case Opcode::setadcxx:
      each_adc(word, 0, context, [&](Adc& adc) {
        adc[0].set(x, bit_field(word, 9, 0));
        adc[1].set(x, bit_field(word, 19, 10));
      });
      break;
    case Opcode::setadcxy: change_axes<&AdcChannel::set>(word, x, word, context); break;
    case Opcode::setadczw: change_axes<&AdcChannel::set>(word, z, word, context); break;
    case Opcode::incadcxy: change_axes<&AdcChannel::add>(word, x, 15, context); break;
    case Opcode::incadczw: change_axes<&AdcChannel::add>(word, z, 15, context); break;
    case Opcode::addrcrxy: change_axes<&AdcChannel::add_to_carriage_return>(word, x, word, context); break;
    case Opcode::addrcrzw: change_axes<&AdcChannel::add_to_carriage_return>(word, z, word, context); break;
    case Opcode::setdvalid:
      for (const int which : {src_a, src_b}) {
        if (bit_set(word, which)) context.set_data_valid(which);
      }
      break;
    default: break;  // RSTDMA resets pipelines, which are empty here.
  }
  return 1;
}

}  // namespace sfpusim::tensix
