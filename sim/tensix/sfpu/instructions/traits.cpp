#include "sim/tensix/sfpu/instructions/traits.hpp"

#include "arch/costs.hpp"
#include "sim/tensix/sfpu/instructions/dst.hpp"

namespace sfpusim::sfpu {

using enum Opcode;

Unit unit_of(Opcode opcode) {
  switch (opcode) {
    case sfpload:
    case sfploadi:
    case sfploadmacro:
    case sfpnop: return Unit::load;
    case sfpstore: return Unit::store;
    case sfpmad:
    case sfpadd:
    case sfpmul:
    case sfpaddi:
    case sfpmuli:
    case sfpmul24:
    case sfplut:
    case sfplutfp32: return Unit::mad;
    case sfpshft2:
    case sfpstochrnd: return Unit::round;
    default: return Unit::simple;
  }
}

int latency(const Instruction& in, Arch arch) {
  const ChipCosts& costs = chip_costs(arch);
  if (unit_of(in.opcode) == Unit::load) return costs.load_latency;
  return unit_of(in.opcode) == Unit::mad || in.opcode == sfpswap || shuffles_rows(in) ? costs.mad_latency
                                                                                      : costs.simple_latency;
}

int grayskull_flag_latency(const Instruction& in) {
  switch (in.opcode) {
    case sfpsetcc:
    case sfpencc:
    case sfpcompc:
    case sfppopc: return grayskull_costs.flag_latency;
    case sfpexexp:
    case sfplz: return (in.mod & 2) != 0 ? grayskull_costs.computed_flag_latency : 0;
    case sfpiadd: return (in.mod & 4) == 0 ? grayskull_costs.computed_flag_latency : 0;
    default: return 0;
  }
}

uint32_t reads_seen_by_stall(const Instruction& in) {
  const uint32_t vb = 1U << in.vb;
  const uint32_t vc = 1U << in.vc;
  const uint32_t vd = 1U << in.vd;
  const uint32_t l7 = (in.mod & indirect_vd) != 0 ? 0x80 : 0;
  switch (in.opcode) {
    case sfpload:
    case sfploadmacro: return in.mod == format_lo16_only || in.mod == format_hi16_only ? vd : 0;
    case sfploadi: return in.mod >= 8 ? vd : 0;
    case sfpstore: return vd;
    case sfpmad:
    case sfpadd:
    case sfpmul:
    case sfpmul24: return (in.mod & indirect_va) != 0 ? ~0U : 1U << in.va | vb | vc | l7;
    case sfpaddi:
    case sfpmuli: return vd | l7;
    case sfplut: return 0x0f | l7;
    case sfplutfp32: return 0x7f | l7;
    case sfptransp: return 0xff;
    case sfpstochrnd: return vb | vc;
    case sfparecip: return in.mod == 1 ? vb | vc : vc;
    case sfpsetexp:
    case sfpsetman:
    case sfpsetsgn: return (in.mod & 1) != 0 ? vc : vc | vd;
    case sfpand:
    case sfpor:
    case sfpxor:
    case sfple:
    case sfpgt: return vc | vd;
    case sfpswap: return in.mod == 0 ? vc | vd : 0;
    case sfpshft2:
      if (in.mod < 2) return 0x0f;
      return shuffles_rows(in) ? 0 : vc | vd;
    case sfpshft: return (in.mod & 5) == 1 ? 0 : vc;
    case sfpconfig:
    case sfpencc:
    case sfpcompc:
    case sfppushc:
    case sfppopc:
    case sfpnop: return 0;
    default: return vc;
  }
}

uint32_t mode_bits(Opcode opcode, Arch arch) {
  const auto by_chip = [&](uint32_t grayskull, uint32_t wormhole, uint32_t blackhole) {
    return std::array{grayskull, wormhole, blackhole}[static_cast<size_t>(arch)];
  };
  switch (opcode) {
    case sfpdivp2:
    case sfpexman:
    case sfpabs:
    case sfpsetman:
    case sfpsetsgn:
    case sfpand:
    case sfpor: return 1;
    case sfpsetexp: return by_chip(1, 3, 3);
    case sfpexexp:
    case sfpencc: return 0b1011;
    case sfplz: return by_chip(0b1010, 0b1110, 0b1110);
    case sfpmov: return by_chip(1, 0b1011, 0b1011);
    case sfpshft: return by_chip(1, 1, 7);
    case sfpcast: return by_chip(0, 1, 3);
    case sfppushc: return by_chip(0, 0, 15);
    case sfplut: return by_chip(7, 0b1100, 0b1100);
    case sfpmad:
    case sfpadd:
    case sfpmul: return by_chip(3, 0b1100, 15);
    case sfpaddi:
    case sfpmuli: return by_chip(3, 0b1000, 0b1010);
    case sfpmul24: return 0b1101;
    default: return 15;
  }
}

Note::Number number_made_by(const Instruction& in, Arch arch) {
  using enum Note::Number;
  switch (in.opcode) {
    case sfpexexp:
    case sfpexman:
    case sfpiadd:
    case sfpshft:
    case sfplz:
    case sfpmul24:
    case sfple:
    case sfpgt: return integer;
    case sfpshft2: return in.mod >= 5 ? integer : real;
    case sfpabs: return in.mod == 0 ? integer : real;
    case sfpcast: return in.mod >= 2 ? integer : real;
    case sfploadi: return in.mod == 2 || in.mod == 4 ? integer : real;
    case sfpstochrnd: return (in.mod & 7) >= 2 ? sign_magnitude : real;
    case sfpload:
    case sfploadmacro:
    case sfpstore:
      if (arch == Arch::grayskull || in.mod <= format_fp32) return real;
      return in.mod == format_int8 || in.mod == format_int16 ? sign_magnitude : integer;
    default: return real;
  }
}

}  // namespace sfpusim::sfpu
