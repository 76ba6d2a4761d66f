// From a mnemonic and the values of its operands to a Step.
#pragma once

#include <span>
#include <string_view>

#include "arch/isa.hpp"
#include "sim/assembly/statements.hpp"
#include "sim/program.hpp"

namespace sfpusim::assembly {

/// What a symbol or an operand stands for. A register and a per-core argument keep their kind through `.set` and
/// macros, so that operands in the wrong order are caught.
struct Value {
  enum class Kind : uint8_t { number, lreg, argument };

  Kind kind = Kind::number;
  double number = 0;
};

struct Operand {
  Value value;
  const TextPos* where = nullptr;
};

/// The instruction that a statement names, or null if no chip has it. Fails if only other chips do.
const InstructionForm* form_of(const Statement& statement, Arch arch);

/// Offers the nearest mnemonic, or the nearest of `known`.
[[noreturn]] void fail_unknown_instruction(const Statement& statement, std::vector<std::string> known);

Step encode_step(const InstructionForm& form, std::span<const Operand> operands, const TextPos& where);

/// A plain whole number from `least` to `most`. `what` names it in the error.
int64_t whole_number(const Operand& operand, std::string_view what, int64_t least, int64_t most);

/// An instruction word as `.word` gives it: plain, or rotated left by 2 as RISC-V code holds it.
uint32_t unrotated(uint32_t word, Arch arch);

}  // namespace sfpusim::assembly
