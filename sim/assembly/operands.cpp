#include "sim/assembly/operands.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/names.hpp"

namespace sfpusim::assembly {
namespace {

using Style = OperandForm::Style;

/// Lower-case mnemonics, with and without the compiler's "tt".
const std::map<std::string, Opcode, std::less<>>& mnemonics() {
  static const auto table = [] {
    std::map<std::string, Opcode, std::less<>> names;
    for (const InstructionForm& form : instruction_forms()) {
      const std::string key = lower_case(form.mnemonic);
      names[key] = form.opcode;
      if (key.starts_with("tt")) names[key.substr(2)] = form.opcode;
    }
    names["sfpstoch_rnd"] = Opcode::sfpstochrnd;  // As ckernel_ops.h spells it.
    return names;
  }();
  return table;
}

std::string usage(const InstructionForm& form) {
  std::vector<std::string> names;
  names.reserve(form.operands.size());
  for (const OperandForm& operand : form.operands) {
    names.push_back(operand.omitted ? fmt::format("[{}]", operand.name) : std::string(operand.name));
  }
  return fmt::format("{} takes {}", form.mnemonic, names.empty() ? "no operands" : join(names));
}

uint32_t field_value(const InstructionForm& form, const OperandForm& field, Operand operand) {
  if (operand.value.kind == Value::Kind::lreg) {
    const bool is_vb = form.opcode == Opcode::sfpshft2 && field.field == &Instruction::imm;
    if (field.style != Style::lreg && field.field != &Instruction::vd && !is_vb) {
      fail_at(*operand.where, fmt::format("{} is a number, not a register: {}", field.name, usage(form)));
    }
    operand.value.kind = Value::Kind::number;
  }
  const bool may_be_negative = field.style == Style::bits || field.style == Style::signed_number;
  const int64_t least = may_be_negative ? -(int64_t{1} << (field.width - 1)) : 0;
  return static_cast<uint32_t>(whole_number(operand, field.name, least, field.mask())) & field.mask();
}

bool takes(const InstructionForm& form, size_t operands) {
  return operands == form.operands.size() || (operands < form.operands.size() && form.operands[operands].omitted);
}

/// A kernel written for one chip is often run on another by mistake.
std::string other_chips_hint(Opcode opcode, size_t operands) {
  std::vector<std::string> chips;
  for (const Arch arch : all_archs) {
    const InstructionForm* form = find_form(opcode, arch);
    if (form != nullptr && takes(*form, operands)) chips.emplace_back(name(arch));
  }
  return chips.empty() ? "" : fmt::format(", as it does on {}", join(chips, " and "));
}

/// How likely a kernel is to contain this word.
int plausibility(uint32_t word, Arch arch) {
  const std::optional<Instruction> instruction = decode(word, arch);
  if (!instruction) return 0;
  // A VD that may be left off means something only as a load macro's template, from 12 up.
  const auto is_stray_vd = [&](const OperandForm& operand) {
    return operand.omitted && operand.field == &Instruction::vd && instruction->vd > 0 && instruction->vd < 12;
  };
  const bool tidy =
      instruction->reserved == 0 && std::ranges::none_of(find_form(instruction->opcode, arch)->operands, is_stray_vd);
  return (is_inert(instruction->opcode) ? 1 : 2) + (tidy ? 2 : 0);
}

}  // namespace

const InstructionForm* form_of(const Statement& statement, Arch arch) {
  const auto found = mnemonics().find(statement.key);
  if (found == mnemonics().end()) return nullptr;
  const InstructionForm* form = find_form(found->second, arch);
  if (form == nullptr) fail_at(statement.where, fmt::format("{} has no {}", name(arch), name(found->second)));
  return form;
}

void fail_unknown_instruction(const Statement& statement, std::vector<std::string> known) {
  const bool lower = statement.name == statement.key;
  for (const InstructionForm& form : instruction_forms()) {
    known.push_back(lower ? lower_case(form.mnemonic) : std::string(form.mnemonic));
  }
  std::string hint = suggestion(statement.name, known);
  if (hint.empty())
    hint = "; a .s file holds Tensix instructions only, so run a kernel with RISC-V code from its source";
  fail_at(statement.where, fmt::format("unknown instruction '{}'{}", statement.name, hint));
}

int64_t whole_number(const Operand& operand, std::string_view what, int64_t least, int64_t most) {
  const double number = operand.value.number;
  if (operand.value.kind == Value::Kind::argument) {
    fail_at(*operand.where, "a per-core argument can only be the operand of .seed or the immediate of SFPLOADI");
  }
  if (operand.value.kind == Value::Kind::lreg)
    fail_at(*operand.where, fmt::format("{} is a number, not a register", what));
  if (number != std::trunc(number)) {
    fail_at(*operand.where, fmt::format("{0} must be a whole number, not {1}{2}", what, number_text(number),
                                        what == "Imm16" ? "; write a float as bf16(v) or fp16(v)" : ""));
  }
  if (number < static_cast<double>(least) || number > static_cast<double>(most)) {
    fail_at(*operand.where, fmt::format("{} must be from {} to {}, not {}", what, least, most, number_text(number)));
  }
  return static_cast<int64_t>(number);
}

Step encode_step(const InstructionForm& form, std::span<const Operand> operands, const TextPos& where) {
  const size_t given = operands.size();
  if (!takes(form, given)) {
    fail_at(where, fmt::format("{}, but has {} operand{} here{}", usage(form), given, given == 1 ? "" : "s",
                               other_chips_hint(form.opcode, given)));
  }
  Step step{.word = static_cast<uint32_t>(form.opcode) << 24};
  for (size_t i = 0; i < form.operands.size(); ++i) {
    const OperandForm& field = form.operands[i];
    if (i >= given) {
      step.word |= static_cast<uint32_t>(field.omitted.value_or(0)) << field.shift;
    } else if (operands[i].value.kind == Value::Kind::argument && form.opcode == Opcode::sfploadi &&
               field.field == &Instruction::imm) {
      step.argument = static_cast<int8_t>(operands[i].value.number);
    } else {
      step.word |= field_value(form, field, operands[i]) << field.shift;
    }
  }
  return step;
}

uint32_t unrotated(uint32_t word, Arch arch) {
  const uint32_t turned = std::rotr(word, 2);
  const int as_code = plausibility(turned, arch);
  return as_code > 0 && as_code >= plausibility(word, arch) ? turned : word;
}

}  // namespace sfpusim::assembly
