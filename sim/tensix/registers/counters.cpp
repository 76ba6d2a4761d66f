#include "sim/tensix/registers/counters.hpp"

#include "sim/tensix/registers/dst_layout.hpp"

namespace sfpusim::tensix {
namespace {

// SETC16's registers.
constexpr uint32_t dst_offset_register = 1;
constexpr uint32_t wormhole_modifier_base_register = 2;
constexpr uint32_t wormhole_bias_registers = 48;
constexpr uint32_t wormhole_dst_modifier_registers = 23;
constexpr uint32_t blackhole_dst_modifier_registers = 28;

// A Dst address modifier is a 10-bit increment and these.
constexpr uint32_t from_carriage_return = 1 << 10;
constexpr uint32_t clear = 1 << 11;
constexpr uint32_t set_carriage_return = 1 << 12;
constexpr uint32_t clear_bias = 1 << 4;

// SETRWC's and INCRWC's bits.
constexpr int sets_dst = 4;
constexpr int dst_cr = 4;
constexpr int dst_c_to_cr = 8;

}  // namespace

void Counters::apply(const Instruction& instruction, Arch arch) {
  const auto amount = static_cast<uint32_t>(instruction.dst);
  const bool from_cr = (instruction.cr & dst_cr) != 0;
  if (instruction.opcode == Opcode::setc16) {
    configure(instruction.index, instruction.imm, arch);
  } else if (instruction.opcode == Opcode::incrwc) {
    modify(amount | (from_cr ? from_carriage_return : 0));
  } else if ((instruction.cr & dst_c_to_cr) != 0) {
    modify(amount | set_carriage_return);
  } else if ((instruction.mask & sets_dst) != 0) {
    if (!from_cr) modify(clear);
    modify(amount | from_carriage_return);
  }
}

void Counters::configure(uint32_t index, uint32_t value, Arch arch) {
  if (index == dst_offset_register) offset_ = value % dst_rows;
  if (arch == Arch::grayskull) return;
  const uint32_t modifier =
      index - (arch == Arch::wormhole ? wormhole_dst_modifier_registers : blackhole_dst_modifier_registers);
  if (modifier < dst_modifiers_.size()) dst_modifiers_[modifier] = value;
  if (arch == Arch::blackhole) return;
  if (index == wormhole_modifier_base_register) upper_modifiers_ = (value & 1) != 0;
  if (const uint32_t bias = index - wormhole_bias_registers; bias < bias_modifiers_.size()) {
    bias_modifiers_[bias] = value;
  }
}

void Counters::modify(uint32_t modifier) {
  const uint32_t increment = modifier % dst_rows;
  if ((modifier & clear) != 0) {
    dst_ = carriage_return_ = 0;
  } else if ((modifier & set_carriage_return) != 0) {
    dst_ = carriage_return_ = (dst_ + increment) % dst_rows;
  } else if ((modifier & from_carriage_return) != 0) {
    dst_ = carriage_return_ = (carriage_return_ + increment) % dst_rows;
  } else {
    dst_ = (dst_ + increment) % dst_rows;
  }
}

uint32_t Counters::access(const Instruction& instruction, Arch arch) {
  const bool whole_register = arch != Arch::grayskull && instruction.mod == format_int32_all;
  const uint32_t address = instruction.imm + offset_ + (whole_register ? dst_ & 3 : dst_);
  const size_t index = instruction.addr_mod + (upper_modifiers_ || bias_ ? 4 : 0);
  modify(dst_modifiers_[index]);
  if ((bias_modifiers_[index] & clear_bias) != 0) {
    bias_ = false;
  } else if ((bias_modifiers_[index] & 3) != 0) {
    bias_ = !bias_;
  }
  return address;
}

}  // namespace sfpusim::tensix
