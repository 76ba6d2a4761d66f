// The commonest of alu.hpp's operations, as x86-64 instructions.
#pragma once

#include <xbyak/xbyak.h>

#include "base/bit_field.hpp"
#include "sim/riscv/alu.hpp"
#include "sim/riscv/decode.hpp"

namespace sfpusim::riscv {

/// Combines ecx into eax, or emits nothing and gives false.
inline bool emit_operation(Xbyak::CodeGenerator& to, uint32_t funct7, uint32_t funct3) {
  using namespace Xbyak::util;
  const auto compare = [&](bool is_signed) {
    to.cmp(eax, ecx);
    is_signed ? to.setl(al) : to.setb(al);
    to.movzx(eax, al);
  };
  switch (funct7 << 4 | funct3) {
    case 0x000: to.add(eax, ecx); break;
    case 0x200: to.sub(eax, ecx); break;
    case 0x001: to.shl(eax, cl); break;
    case 0x002:
    case 0x003: compare(funct3 == 2); break;
    case 0x004: to.xor_(eax, ecx); break;
    case 0x005: to.shr(eax, cl); break;
    case 0x205: to.sar(eax, cl); break;
    case 0x006: to.or_(eax, ecx); break;
    case 0x007: to.and_(eax, ecx); break;
    case 0x010: to.imul(eax, ecx); break;
    case 0x013: to.imul(rax, rcx), to.shr(rax, 32); break;
    case 0x102:
    case 0x104:
    case 0x106: to.lea(eax, to.ptr[rcx + rax * (1 << funct3 / 2)]); break;
    case 0x044: to.movzx(eax, ax), to.shl(ecx, 16), to.or_(eax, ecx); break;
    default: return false;
  }
  return true;
}

inline uint32_t compute_slowly(uint32_t word, uint32_t a, uint32_t b) {
  return (bit_set(word, 5) ? register_operation(word, a, b) : immediate_operation(word, a)).value_or(0);
}

/// From rs1 in eax, and any rs2 in ecx, to the result in eax. It may call a function.
inline void emit_alu(Xbyak::CodeGenerator& to, const Decoded& in) {
  using namespace Xbyak::util;
  switch (in.kind) {
    case Kind::addi: return to.add(eax, in.imm);
    case Kind::andi: return to.and_(eax, in.imm);
    case Kind::ori: return to.or_(eax, in.imm);
    case Kind::slli: return to.shl(eax, in.rs2);
    case Kind::srli: return to.shr(eax, in.rs2);
    default: break;
  }
  const uint32_t funct3 = bit_field(in.word, 14, 12);
  const bool is_immediate = in.kind == Kind::other_immediate;
  if (is_immediate) to.mov(ecx, in.imm);
  if (emit_operation(to, is_immediate && funct3 % 4 != 1 ? 0 : in.word >> 25, funct3)) return;
  to.mov(edi, in.word);
  to.mov(esi, eax);
  to.mov(edx, ecx);
  to.mov(rax, reinterpret_cast<uintptr_t>(&compute_slowly));
  to.call(rax);
}

}  // namespace sfpusim::riscv
