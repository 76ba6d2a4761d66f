#include "arch/isa.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace sfpusim {
namespace {

using Style = OperandForm::Style;
using I = Instruction;

constexpr uint8_t gs = 1;
constexpr uint8_t wh = 2;
constexpr uint8_t bh = 4;
constexpr uint8_t all = gs | wh | bh;

constexpr OperandForm optional(OperandForm operand, int value = 0) {
  operand.omitted = std::optional<int>(value);
  return operand;
}

constexpr OperandForm reading(OperandForm operand, uint32_t read, uint32_t ignored = 0) {
  operand.read = read;
  operand.ignored = ignored;
  return operand;
}

constexpr OperandForm va{"VA", &I::va, 16, 4, Style::lreg};
constexpr OperandForm vb{"VB", &I::vb, 12, 4, Style::lreg};
constexpr OperandForm vc{"VC", &I::vc, 8, 4, Style::lreg};
constexpr OperandForm vd{"VD", &I::vd, 4, 4, Style::lreg};
constexpr OperandForm vd_high{"VD", &I::vd, 20, 4, Style::lreg};
constexpr OperandForm mod0{"Mod0", &I::mod, 16, 4};
constexpr OperandForm mod1{"Mod1", &I::mod, 0, 4};
constexpr OperandForm imm16{"Imm16", &I::imm, 8, 16, Style::bits};
constexpr OperandForm imm12{"Imm12", &I::imm, 12, 12, Style::bits};
constexpr OperandForm signed_imm12{"Imm12", &I::imm, 12, 12, Style::signed_number};
constexpr OperandForm imm8{"Imm8", &I::imm, 12, 12, Style::bits, 0xff, 0xf00};
constexpr OperandForm imm5{"Imm5", &I::imm, 16, 5};
constexpr OperandForm imm2{"Imm2", &I::imm, 12, 12, Style::number, 3};
constexpr OperandForm imm1{"Imm1", &I::imm, 12, 12, Style::number, 1};
constexpr OperandForm gs_address{"Addr", &I::imm, 0, 16, Style::bits, 0x3ff};
constexpr OperandForm wh_address{"Addr", &I::imm, 0, 14, Style::bits, 0x3ff};
constexpr OperandForm bh_address{"Addr", &I::imm, 0, 13, Style::bits, 0x3ff};
constexpr OperandForm wh_addr_mod{"AddrMod", &I::addr_mod, 14, 2};
constexpr OperandForm bh_addr_mod{"AddrMod", &I::addr_mod, 13, 3};
constexpr OperandForm wh_mad_mod = reading(mod1, 0b1100);  // Negating an operand came with Blackhole.
constexpr OperandForm dst{"Dst", &I::dst, 14, 4};
constexpr OperandForm src_b{"SrcB", &I::src_b, 10, 4};
constexpr OperandForm src_a{"SrcA", &I::src_a, 6, 4};
constexpr OperandForm block{"BlockMask", &I::block, 15, 9};
constexpr OperandForm gs_block{"BlockMask", &I::block, 14, 10};
constexpr OperandForm semaphores{"Semaphores", &I::mask, 2, 8};
constexpr OperandForm semaphore_condition{"Condition", &I::mod, 0, 2};

// Some instructions write no register yet have a VD: 12 to 15 there make the word a template for a load macro.
constexpr OperandForm template_vd = optional(vd);

// The one place that says how instructions are laid out and written.
std::vector<InstructionForm> make_table() {
  using enum Opcode;
  return {
      {sfpload, "SFPLOAD", gs, {vd_high, gs_address, mod0}},
      {sfpload, "SFPLOAD", wh, {vd_high, wh_address, mod0, wh_addr_mod}},
      {sfpload, "SFPLOAD", bh, {vd_high, bh_address, mod0, bh_addr_mod}},
      {sfpstore, "SFPSTORE", gs, {gs_address, vd_high, mod0}},
      {sfpstore, "SFPSTORE", wh, {wh_address, vd_high, mod0, wh_addr_mod}},
      {sfpstore, "SFPSTORE", bh, {bh_address, vd_high, mod0, bh_addr_mod}},
      {sfploadmacro, "SFPLOADMACRO", wh, {vd_high, wh_address, mod0, wh_addr_mod}},
      {sfploadmacro, "SFPLOADMACRO", bh, {vd_high, bh_address, mod0, bh_addr_mod}},
      {sfploadi, "SFPLOADI", all, {vd_high, {"Imm16", &I::imm, 0, 16, Style::bits}, mod0}},

      {sfpmad, "SFPMAD", gs | bh, {vd, va, vb, vc, mod1}},
      {sfpmad, "SFPMAD", wh, {vd, va, vb, vc, wh_mad_mod}},
      {sfpadd, "SFPADD", gs | bh, {vd, va, vb, vc, mod1}},
      {sfpadd, "SFPADD", wh, {vd, va, vb, vc, wh_mad_mod}},
      {sfpmul, "SFPMUL", gs | bh, {vd, va, vb, vc, mod1}},
      {sfpmul, "SFPMUL", wh, {vd, va, vb, vc, wh_mad_mod}},
      {sfpmuli, "SFPMULI", all, {vd, imm16, mod1}},
      {sfpaddi, "SFPADDI", all, {vd, imm16, mod1}},
      {sfpmul24, "SFPMUL24", bh, {vd, va, vb, mod1, optional(vc, 9)}},
      {sfplut, "SFPLUT", all, {vd_high, mod0}},
      {sfplutfp32, "SFPLUTFP32", wh | bh, {vd, mod1}},
      {sfparecip, "SFPARECIP", bh, {vd, vc, mod1, optional(vb)}},

      {sfpdivp2, "SFPDIVP2", all, {vd, vc, imm8, mod1}},
      {sfpexexp, "SFPEXEXP", all, {vd, vc, mod1}},
      {sfpexman, "SFPEXMAN", all, {vd, vc, mod1}},
      {sfpsetexp, "SFPSETEXP", all, {vd, vc, imm8, mod1}},
      {sfpsetman, "SFPSETMAN", all, {vd, vc, imm12, mod1}},
      {sfpsetsgn, "SFPSETSGN", all, {vd, vc, imm1, mod1}},
      {sfpcast, "SFPCAST", wh | bh, {vd, vc, mod1}},
      {sfpstochrnd, "SFPSTOCHRND", wh, {vd, vb, vc, mod1, {"Rounding", &I::rounding, 21, 3, Style::number, 1}, imm5}},
      {sfpstochrnd, "SFPSTOCHRND", bh, {vd, vb, vc, mod1, {"Rounding", &I::rounding, 21, 3, Style::number, 3}, imm5}},

      {sfpiadd, "SFPIADD", all, {vd, vc, signed_imm12, mod1}},
      {sfpshft, "SFPSHFT", all, {vd, vc, signed_imm12, mod1}},
      {sfpmov, "SFPMOV", all, {vd, vc, mod1}},
      {sfpabs, "SFPABS", all, {vd, vc, mod1}},
      {sfplz, "SFPLZ", all, {vd, vc, mod1}},
      {sfpand, "SFPAND", gs | wh, {vd, vc}},
      {sfpand, "SFPAND", bh, {vd, vc, optional(vb), optional(mod1)}},
      {sfpor, "SFPOR", gs | wh, {vd, vc}},
      {sfpor, "SFPOR", bh, {vd, vc, optional(vb), optional(mod1)}},
      {sfpxor, "SFPXOR", wh | bh, {vd, vc}},
      {sfpnot, "SFPNOT", all, {vd, vc}},

      {sfpsetcc, "SFPSETCC", all, {vc, imm1, mod1, template_vd}},
      {sfpencc, "SFPENCC", all, {imm2, mod1, template_vd}},
      {sfpcompc, "SFPCOMPC", all, {template_vd}},
      {sfppushc, "SFPPUSHC", gs, {}},
      {sfppushc, "SFPPUSHC", wh | bh, {optional(mod1), template_vd}},
      {sfppopc, "SFPPOPC", gs, {}},
      {sfppopc, "SFPPOPC", wh | bh, {optional(mod1), template_vd}},
      {sfple, "SFPLE", bh, {vd, vc, reading(imm12, 0), mod1}},
      {sfpgt, "SFPGT", bh, {vd, vc, reading(imm12, 0), mod1}},

      {sfpswap, "SFPSWAP", wh | bh, {vd, vc, mod1}},
      {sfpshft2, "SFPSHFT2", wh | bh, {vd, vc, signed_imm12, mod1}},
      {sfptransp, "SFPTRANSP", wh | bh, {template_vd}},
      {sfpconfig, "SFPCONFIG", wh | bh, {{"VD", &I::vd, 4, 4}, imm16, mod1}},
      {sfpnop, "SFPNOP", wh | bh, {}},

      {nop, "TTNOP", all, {}},
      {dmanop, "TTDMANOP", all, {}},
      {replay,
       "TTREPLAY",
       wh | bh,
       {{"Index", &I::index, 14, 5}, {"Count", &I::count, 4, 6}, {"Exec", &I::exec, 1, 1}, {"Load", &I::load, 0, 1}}},
      {incrwc, "TTINCRWC", all, {{"Cr", &I::cr, 18, 3}, dst, src_b, src_a}},
      {setrwc,
       "TTSETRWC",
       all,
       {{"Flip", &I::flip, 22, 2}, {"Cr", &I::cr, 18, 4}, dst, src_b, src_a, {"Mask", &I::mask, 0, 4}}},
      {setc16, "TTSETC16", all, {{"CfgIndex", &I::index, 16, 8}, {"NewValue", &I::imm, 0, 16, Style::bits}}},
      {stallwait, "TTSTALLWAIT", gs, {gs_block, {"ConditionMask", &I::mask, 0, 14}}},
      {stallwait, "TTSTALLWAIT", wh | bh, {block, {"ConditionMask", &I::mask, 0, 15}}},
      {seminit, "TTSEMINIT", all, {{"Max", &I::count, 20, 4}, {"Value", &I::imm, 16, 4}, semaphores}},
      {sempost, "TTSEMPOST", all, {semaphores}},
      {semget, "TTSEMGET", all, {semaphores}},
      {semwait, "TTSEMWAIT", gs, {gs_block, semaphores, semaphore_condition}},
      {semwait, "TTSEMWAIT", wh | bh, {block, semaphores, semaphore_condition}},
  };
}

uint32_t field_of(uint32_t word, const OperandForm& operand) { return (word >> operand.shift) & operand.mask(); }

int32_t sign_extend(uint32_t value, int width) { return static_cast<int32_t>(value << (32 - width)) >> (32 - width); }

std::string operand_text(uint32_t word, const OperandForm& operand) {
  const uint32_t value = field_of(word, operand);
  switch (operand.style) {
    case Style::lreg: return fmt::format("L{}", value);
    case Style::signed_number: return fmt::format("{}", sign_extend(value, operand.width));
    case Style::bits: return value < 1024 ? fmt::format("{}", value) : fmt::format("{:#x}", value);
    default: return fmt::format("{}", value);
  }
}

}  // namespace

std::span<const InstructionForm> instruction_forms() {
  static const std::vector<InstructionForm> table = make_table();
  return table;
}

const InstructionForm* find_form(Opcode opcode, Arch arch) {
  static const auto by_opcode = [] {
    std::array<std::array<const InstructionForm*, 256>, all_archs.size()> forms{};
    for (const InstructionForm& form : instruction_forms()) {
      for (const Arch on : all_archs) {
        if (form.is_on(on)) forms[static_cast<size_t>(on)][static_cast<size_t>(form.opcode)] = &form;
      }
    }
    return forms;
  }();
  return by_opcode[static_cast<size_t>(arch)][static_cast<size_t>(opcode)];
}

std::string_view name(Opcode opcode) {
  const auto forms = instruction_forms();
  const auto form = std::ranges::find(forms, opcode, &InstructionForm::opcode);
  return form == forms.end() ? "unknown instruction" : form->mnemonic;
}

std::optional<Instruction> decode(uint32_t word, Arch arch) {
  const InstructionForm* form = find_form(opcode_of(word), arch);
  if (form == nullptr) return std::nullopt;
  Instruction result{.opcode = form->opcode, .reserved = word & 0xff'ffff};
  for (const OperandForm& operand : form->operands) {
    const uint32_t value = field_of(word, operand) & operand.read;
    result.*operand.field =
        operand.style == Style::signed_number ? sign_extend(value, operand.width) : static_cast<int32_t>(value);
    result.reserved &= ~(((operand.read | operand.ignored) & operand.mask()) << operand.shift);
  }
  if (result.opcode == Opcode::sfpshft2) result.vb = result.imm & 15;
  if (result.opcode == Opcode::sfploadmacro) {
    result.index = result.vd >> 2;
    result.vd = (result.vd & 3) | (result.imm & 1) << 2;
  }
  return result;
}

uint32_t encode(const Instruction& instruction, Arch arch) {
  uint32_t word = static_cast<uint32_t>(instruction.opcode) << 24 | instruction.reserved;
  const InstructionForm* form = find_form(instruction.opcode, arch);
  if (form == nullptr) fail(ErrorKind::unsupported, "{}", why_undecodable(word, arch));
  Instruction fields = instruction;
  if (fields.opcode == Opcode::sfploadmacro) {
    fields.imm = (fields.imm & ~1) | (fields.vd >> 2 & 1);
    fields.vd = fields.index << 2 | (fields.vd & 3);
  }
  for (const OperandForm& operand : form->operands) {
    word |= (static_cast<uint32_t>(fields.*operand.field) & operand.mask()) << operand.shift;
  }
  return word;
}

std::string why_undecodable(uint32_t word, Arch arch) {
  const Opcode opcode = opcode_of(word);
  if (std::ranges::any_of(all_archs, [&](Arch other) { return find_form(opcode, other) != nullptr; })) {
    return fmt::format("{} has no {} (word {:#010x})", name(arch), name(opcode), word);
  }
  if (word >> 24 == 0) return fmt::format("word {:#010x} has opcode 0, which is no Tensix instruction", word);
  return fmt::format(
      "word {:#010x} has the unknown opcode {:#04x}: a kernel may use only the vector unit and its counters", word,
      word >> 24);
}

std::string disassemble(uint32_t word, Arch arch) {
  const InstructionForm* form = find_form(opcode_of(word), arch);
  if (form == nullptr) return fmt::format(".ttinsn {:#010x}", word);

  std::span<const OperandForm> shown = form->operands;
  while (!shown.empty() && shown.back().omitted == static_cast<int>(field_of(word, shown.back()))) {
    shown = shown.first(shown.size() - 1);
  }
  std::string text(form->mnemonic);
  for (const OperandForm& operand : shown) {
    text += &operand == shown.data() ? " " : ", ";
    text += operand_text(word, operand);
  }

  uint32_t outside_operands = word & 0xff'ffff;
  for (const OperandForm& operand : form->operands) outside_operands &= ~(operand.mask() << operand.shift);
  return outside_operands == 0 ? text : fmt::format(".ttinsn {:#010x}  # {}, with reserved bits", word, text);
}

}  // namespace sfpusim
