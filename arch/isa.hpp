// The instruction table of the three chips. Decoding, encoding, the assembler and the disassembler all read it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "arch/chip.hpp"
#include "arch/opcodes.hpp"

namespace sfpusim {

/// Takes an issue slot, and changes nothing that the vector unit can see.
constexpr bool is_inert(Opcode op) {
  return op == Opcode::nop || op == Opcode::dmanop || (op >= Opcode::stallwait && op <= Opcode::semwait);
}

/// A word's fields, under the manual's names. Those that the instruction lacks are 0, and so are reserved bits.
struct Instruction {
  Opcode opcode = Opcode::nop;
  int32_t va = 0;
  int32_t vb = 0;  ///< For SFPSHFT2, the low bits of `imm`.
  int32_t vc = 0;
  int32_t vd = 0;   ///< For SFPLOADMACRO, VDHi (bit 0 of `imm`) and VDLo together.
  int32_t mod = 0;  ///< Mod0 or Mod1.
  /// The immediate or Dst address, cut to the bits that the chip reads; SETC16's NewValue. It is sign-extended for
  /// SFPIADD, SFPSHFT and SFPSHFT2, and for no other.
  int32_t imm = 0;
  int32_t addr_mod = 0;
  int32_t rounding = 0;  ///< SFPSTOCHRND: 0 nearest, 1 stochastic, 2 toward zero.
  int32_t index = 0;     ///< REPLAY's Index, SETC16's CfgIndex, SFPLOADMACRO's MacroIndex.
  int32_t count = 0;     ///< REPLAY; 0 stands for 64.
  int32_t exec = 0;      ///< REPLAY.
  int32_t load = 0;      ///< REPLAY.
  int32_t cr = 0;        ///< SETRWC and INCRWC: 1 SrcACr, 2 SrcBCr, 4 DstCr, 8 DstCtoCr.
  int32_t dst = 0;       ///< DstVal or DstInc.
  int32_t src_b = 0;
  int32_t src_a = 0;
  int32_t mask = 0;       ///< SETRWC: 1 SrcA, 2 SrcB, 4 Dst, 8 Fidelity. A wait's conditions; a choice of semaphores.
  int32_t flip = 0;       ///< SETRWC.
  int32_t block = 0;      ///< The units that a wait holds up.
  uint32_t reserved = 0;  ///< The word's set bits that mean nothing on this chip.

  bool operator==(const Instruction&) const = default;
};

/// Nothing if this chip has no such opcode, or if it belongs to a unit that programs cannot use here.
std::optional<Instruction> decode(uint32_t word, Arch arch);

/// The inverse of `decode`. The chip must have the opcode.
uint32_t encode(const Instruction& instruction, Arch arch);

/// Why `decode` refuses this word, as a message that stands alone.
std::string why_undecodable(uint32_t word, Arch arch);

/// "SFPMAD".
std::string_view name(Opcode opcode);

/// One line of assembly that gives the same word: "SFPMAD L0, L1, L2, L3, 0", or `.ttinsn` if no mnemonic can.
std::string disassemble(uint32_t word, Arch arch);

/// A field of the word, and how assembly writes it.
struct OperandForm {
  enum class Style : uint8_t {
    lreg,           ///< L3.
    number,         ///< Never negative.
    bits,           ///< A bit pattern, which may be written as a negative number.
    signed_number,  ///< As `bits`, and sign-extended when decoded.
  };

  std::string_view name;
  int32_t Instruction::*field = nullptr;
  int shift = 0;
  int width = 0;
  Style style = Style::number;
  uint32_t read = ~0U;           ///< The bits of the field that the chip reads.
  uint32_t ignored = 0;          ///< Bits that the compiler sets and the chip passes over. All others are reserved.
  std::optional<int> omitted{};  ///< If set, the operand may be left off the end and has this value.

  [[nodiscard]] constexpr uint32_t mask() const { return (1U << width) - 1; }
};

struct InstructionForm {
  Opcode opcode;
  std::string_view mnemonic;
  uint8_t chips;                      ///< One bit for each Arch.
  std::vector<OperandForm> operands;  ///< In the order that the SFPI compiler prints them.

  [[nodiscard]] bool is_on(Arch arch) const { return ((chips >> static_cast<int>(arch)) & 1) != 0; }
};

std::span<const InstructionForm> instruction_forms();

/// Null if the chip lacks it.
const InstructionForm* find_form(Opcode opcode, Arch arch);

}  // namespace sfpusim
