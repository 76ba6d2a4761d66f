#include "sim/riscv/poll.hpp"

#include "sim/riscv/trial.hpp"

namespace sfpusim::riscv {
namespace {

constexpr int longest_poll = 12;

/// In a branch's funct3, the upper two bits choose the comparison and the lowest negates it.
bool is_taken(uint32_t word, uint32_t a, uint32_t b) {
  const bool less = bit_set(word, 13) ? a < b : static_cast<int32_t>(a) < static_cast<int32_t>(b);
  return (bit_set(word, 14) ? less : a == b) != bit_set(word, 12);
}

}  // namespace

bool Poll::goes_on_with(uint32_t word) const {
  using enum Kind;
  Gprs r = x;
  bool has_branched = false;
  uint32_t at = pc;
  for (int count = 0; count < longest_poll && code.holds(at); ++count) {
    const Decoded& in = cache.find(at, word_in(code, at));
    const uint32_t a = r[in.rs1];
    uint32_t step = 4;
    if (in.kind >= lb && in.kind <= lhu) {
      const uint32_t from = a + in.imm;
      const bool same = from / 4 == address / 4;
      if (same && count > 0) return has_branched;
      if (!same && !local.holds(from)) return false;
      r[in.rd] = loaded_part(in.kind, from, same ? word : word_in(local, from));
    } else if (in.kind >= beq && in.kind <= bgeu) {
      has_branched = true;
      if (is_taken(in.word, a, r[in.rs2])) step = in.imm;
    } else if (in.kind == lui || (in.kind >= addi && in.kind <= other_register)) {
      r[in.rd] = result_of(in, a, r[in.rs2]);
    } else if (in.kind == jal && in.rd == discarded) {
      step = in.imm;
    } else if (in.kind != nop) {
      return false;
    }
    at += step;
  }
  return false;
}

}  // namespace sfpusim::riscv
