#include "sim/riscv/poll.hpp"

#include "sim/riscv/trial.hpp"

namespace sfpusim::riscv {
namespace {

constexpr int longest_poll = 12;

}  // namespace

bool Poll::goes_on_with(uint32_t word) const {
  using enum Kind;
  Gprs r = x;
  const Ram text = code;
  DecodeCache& decoded = cache;
  bool has_branched = false;
  uint32_t at = pc;
  for (int count = 0; count < longest_poll && text.holds(at); ++count, at += 4) {
    const Decoded& in = decoded.find(at, word_in(text, at));
    const uint32_t a = r[in.rs1];
    const auto branch = [&](bool taken) {
      has_branched = true;
      if (taken) at += in.imm - 4;
    };
    switch (in.kind) {
      case nop: break;
      case lui: r[in.rd] = in.imm; break;
      case addi: r[in.rd] = a + in.imm; break;
      case andi: r[in.rd] = a & in.imm; break;
      case slli: r[in.rd] = a << in.rs2; break;
      case srli: r[in.rd] = a >> in.rs2; break;
      case add: r[in.rd] = a + r[in.rs2]; break;
      case sub: r[in.rd] = a - r[in.rs2]; break;
      case bit_and: r[in.rd] = a & r[in.rs2]; break;
      case beq: branch(a == r[in.rs2]); break;
      case bne: branch(a != r[in.rs2]); break;
      case blt: branch(static_cast<int32_t>(a) < static_cast<int32_t>(r[in.rs2])); break;
      case bge: branch(static_cast<int32_t>(a) >= static_cast<int32_t>(r[in.rs2])); break;
      case bltu: branch(a < r[in.rs2]); break;
      case bgeu: branch(a >= r[in.rs2]); break;
      case lb:
      case lh:
      case lw:
      case lbu:
      case lhu: {
        const uint32_t from = a + in.imm;
        const bool same = from / 4 == address / 4;
        if (same && count > 0) return has_branched;
        if (!same && !local.holds(from)) return false;
        r[in.rd] = loaded_part(in.kind, from, same ? word : word_in(local, from));
        break;
      }
      case jal:
        if (in.rd != discarded) return false;
        at += in.imm - 4;
        break;
      default:
        if (in.kind < addi || in.kind > other_register) return false;
        r[in.rd] = result_of(in, a, r[in.rs2]);
    }
  }
  return false;
}

}  // namespace sfpusim::riscv
