#include "arch/opcodes.hpp"

#include <algorithm>

#include "arch/isa.hpp"

namespace sfpusim {
namespace {

struct OpcodeRow {
  Opcode opcode;
  std::string_view mnemonic;
  TensixUnit unit;
  bool blackhole_only = false;
};

// The vector unit's are in isa.cpp, with their fields.
constexpr OpcodeRow opcode_rows[] = {
    {Opcode::mop, "MOP", TensixUnit::expander},
    {Opcode::nop, "NOP", TensixUnit::none},
    {Opcode::mop_cfg, "MOP_CFG", TensixUnit::expander},
    {Opcode::replay, "REPLAY", TensixUnit::expander},
    {Opcode::resourcedecl, "RESOURCEDECL", TensixUnit::none, true},
    {Opcode::movd2a, "MOVD2A", TensixUnit::matrix},
    {Opcode::movdbga2d, "MOVDBGA2D", TensixUnit::matrix},
    {Opcode::movd2b, "MOVD2B", TensixUnit::matrix},
    {Opcode::movb2a, "MOVB2A", TensixUnit::matrix},
    {Opcode::movdbgb2d, "MOVDBGB2D", TensixUnit::matrix, true},
    {Opcode::zeroacc, "ZEROACC", TensixUnit::matrix},
    {Opcode::zerosrc, "ZEROSRC", TensixUnit::matrix},
    {Opcode::mova2d, "MOVA2D", TensixUnit::matrix},
    {Opcode::movb2d, "MOVB2D", TensixUnit::matrix},
    {Opcode::trnspsrca, "TRNSPSRCA", TensixUnit::matrix},
    {Opcode::rareb, "RAREB", TensixUnit::none},
    {Opcode::trnspsrcb, "TRNSPSRCB", TensixUnit::matrix},
    {Opcode::shiftxa, "SHIFTXA", TensixUnit::matrix},
    {Opcode::shiftxb, "SHIFTXB", TensixUnit::matrix},
    {Opcode::setashrmh0, "SETASHRMH0", TensixUnit::none},
    {Opcode::setashrmh1, "SETASHRMH1", TensixUnit::none},
    {Opcode::setashrmv, "SETASHRMV", TensixUnit::none},
    {Opcode::setpkedgof, "SETPKEDGOF", TensixUnit::none},
    {Opcode::setashrmh, "SETASHRMH", TensixUnit::none},
    {Opcode::clrexphist, "CLREXPHIST", TensixUnit::matrix},
    {Opcode::conv3s1, "CONV3S1", TensixUnit::matrix},
    {Opcode::conv3s2, "CONV3S2", TensixUnit::matrix},
    {Opcode::mpool3s1, "MPOOL3S1", TensixUnit::matrix},
    {Opcode::apool3s1, "APOOL3S1", TensixUnit::matrix},
    {Opcode::mvmul, "MVMUL", TensixUnit::matrix},
    {Opcode::elwmul, "ELWMUL", TensixUnit::matrix},
    {Opcode::elwadd, "ELWADD", TensixUnit::matrix},
    {Opcode::dotpv, "DOTPV", TensixUnit::matrix},
    {Opcode::elwsub, "ELWSUB", TensixUnit::matrix},
    {Opcode::mpool3s2, "MPOOL3S2", TensixUnit::matrix},
    {Opcode::apool3s2, "APOOL3S2", TensixUnit::matrix},
    {Opcode::gmpool, "GMPOOL", TensixUnit::matrix},
    {Opcode::gapool, "GAPOOL", TensixUnit::matrix},
    {Opcode::gatesrcrst, "GATESRCRST", TensixUnit::matrix},
    {Opcode::cleardvalid, "CLEARDVALID", TensixUnit::matrix},
    {Opcode::setrwc, "SETRWC", TensixUnit::matrix},
    {Opcode::incrwc, "INCRWC", TensixUnit::matrix},
    {Opcode::setibrwc, "SETIBRWC", TensixUnit::matrix},
    {Opcode::mfconv3s1, "MFCONV3S1", TensixUnit::matrix},
    {Opcode::xmov, "XMOV", TensixUnit::mover},
    {Opcode::pacr, "PACR", TensixUnit::packer},
    {Opcode::unpacr, "UNPACR", TensixUnit::unpacker},
    {Opcode::unpacr_nop, "UNPACR_NOP", TensixUnit::unpacker},
    {Opcode::rstdma, "RSTDMA", TensixUnit::miscellaneous},
    {Opcode::setdmareg, "SETDMAREG", TensixUnit::scalar},
    {Opcode::flushdma, "FLUSHDMA", TensixUnit::scalar},
    {Opcode::reg2flop, "REG2FLOP", TensixUnit::scalar},
    {Opcode::loadind, "LOADIND", TensixUnit::scalar},
    {Opcode::pacr_setreg, "PACR_SETREG", TensixUnit::packer},
    {Opcode::tbufcmd, "TBUFCMD", TensixUnit::none},
    {Opcode::setadc, "SETADC", TensixUnit::miscellaneous},
    {Opcode::setadcxy, "SETADCXY", TensixUnit::miscellaneous},
    {Opcode::incadcxy, "INCADCXY", TensixUnit::miscellaneous},
    {Opcode::addrcrxy, "ADDRCRXY", TensixUnit::miscellaneous},
    {Opcode::setadczw, "SETADCZW", TensixUnit::miscellaneous},
    {Opcode::incadczw, "INCADCZW", TensixUnit::miscellaneous},
    {Opcode::addrcrzw, "ADDRCRZW", TensixUnit::miscellaneous},
    {Opcode::setdvalid, "SETDVALID", TensixUnit::miscellaneous},
    {Opcode::adddmareg, "ADDDMAREG", TensixUnit::scalar},
    {Opcode::subdmareg, "SUBDMAREG", TensixUnit::scalar},
    {Opcode::muldmareg, "MULDMAREG", TensixUnit::scalar},
    {Opcode::bitwopdmareg, "BITWOPDMAREG", TensixUnit::scalar},
    {Opcode::shiftdmareg, "SHIFTDMAREG", TensixUnit::scalar},
    {Opcode::cmpdmareg, "CMPDMAREG", TensixUnit::scalar},
    {Opcode::setadcxx, "SETADCXX", TensixUnit::miscellaneous},
    {Opcode::dmanop, "DMANOP", TensixUnit::scalar},
    {Opcode::atincget, "ATINCGET", TensixUnit::scalar},
    {Opcode::atincgetptr, "ATINCGETPTR", TensixUnit::scalar},
    {Opcode::atswap, "ATSWAP", TensixUnit::scalar},
    {Opcode::atcas, "ATCAS", TensixUnit::scalar},
    {Opcode::storeind, "STOREIND", TensixUnit::scalar},
    {Opcode::storereg, "STOREREG", TensixUnit::scalar},
    {Opcode::loadreg, "LOADREG", TensixUnit::scalar},
    {Opcode::atgetm, "ATGETM", TensixUnit::sync},
    {Opcode::atrelm, "ATRELM", TensixUnit::sync},
    {Opcode::stallwait, "STALLWAIT", TensixUnit::sync},
    {Opcode::seminit, "SEMINIT", TensixUnit::sync},
    {Opcode::sempost, "SEMPOST", TensixUnit::sync},
    {Opcode::semget, "SEMGET", TensixUnit::sync},
    {Opcode::semwait, "SEMWAIT", TensixUnit::sync},
    {Opcode::streamwait, "STREAMWAIT", TensixUnit::sync, true},
    {Opcode::wrcfg, "WRCFG", TensixUnit::configuration},
    {Opcode::rdcfg, "RDCFG", TensixUnit::configuration},
    {Opcode::setc16, "SETC16", TensixUnit::configuration},
    {Opcode::rmwcib0, "RMWCIB0", TensixUnit::configuration},
    {Opcode::rmwcib1, "RMWCIB1", TensixUnit::configuration},
    {Opcode::rmwcib2, "RMWCIB2", TensixUnit::configuration},
    {Opcode::rmwcib3, "RMWCIB3", TensixUnit::configuration},
    {Opcode::streamwrcfg, "STREAMWRCFG", TensixUnit::configuration, true},
    {Opcode::cfgshiftmask, "CFGSHIFTMASK", TensixUnit::configuration, true},
};

std::array<TensixUnit, 256> units_on(Arch arch) {
  std::array<TensixUnit, 256> units{};
  for (const InstructionForm& form : instruction_forms()) {
    if (is_sfpu(form.opcode) && form.is_on(arch)) units[static_cast<size_t>(form.opcode)] = TensixUnit::vector;
  }
  for (const OpcodeRow& row : opcode_rows) {
    if (!row.blackhole_only || arch == Arch::blackhole) units[static_cast<size_t>(row.opcode)] = row.unit;
  }
  return units;
}

}  // namespace

const std::array<TensixUnit, 256>& tensix_units(Arch arch) {
  static const std::array tables{units_on(Arch::wormhole), units_on(Arch::blackhole)};
  return tables[arch == Arch::blackhole ? 1 : 0];
}

std::string_view mnemonic(Opcode opcode) {
  const auto* row = std::ranges::find(opcode_rows, opcode, &OpcodeRow::opcode);
  return row != std::end(opcode_rows) ? row->mnemonic : name(opcode);
}

}  // namespace sfpusim
