#include "sim/riscv/likely_addresses.hpp"

#include "sim/riscv/trial.hpp"

namespace sfpusim::riscv {

std::vector<uint32_t> likely_addresses(const Hart& hart, uint32_t pc, std::span<const uint32_t> words) {
  using enum Kind;
  Gprs x = hart.x;
  std::vector<uint32_t> addresses;
  for (const uint32_t word : words) {
    const Decoded in = decode(word);
    const uint32_t address = addresses.emplace_back(x[in.rs1] + in.imm);
    if (in.kind >= lb && in.kind <= lhu) {
      const Ram& ram = hart.local().holds(address) ? hart.local() : hart.shared();
      x[in.rd] = ram.holds(address) ? loaded_part(in.kind, address, word_in(ram, address)) : 0;
    } else if (in.kind == lui || in.kind == auipc) {
      x[in.rd] = in.imm + (in.kind == auipc ? pc : 0);
    } else if (in.kind >= addi && in.kind <= other_register) {
      x[in.rd] = result_of(in, x[in.rs1], x[in.rs2]);
    }
    pc += 4;
  }
  return addresses;
}

}  // namespace sfpusim::riscv
