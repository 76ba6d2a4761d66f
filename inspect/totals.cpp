#include "inspect/totals.hpp"

#include <algorithm>

#include "arch/isa.hpp"

namespace sfpusim {
namespace {

constexpr size_t kind_index(std::string_view kind) {
  return static_cast<size_t>(std::ranges::find(cycle_kinds, kind) - cycle_kinds.begin());
}

std::string_view cycle_kind(const ListedIssue& issue) {
  using enum Opcode;
  if (issue.recorded_only) return "other";
  switch (const Opcode opcode = opcode_of(issue.word)) {
    case sfploadi:
    case sfpconfig: return "constants";
    case sfpload:
    case sfpstore:
    case sfploadmacro:
    case incrwc:
    case setrwc: return "dst";
    case sfpsetcc:
    case sfpencc:
    case sfpcompc:
    case sfppushc:
    case sfppopc: return "conditions";
    case sfpnop:
    case nop: return "nops";
    default: return is_sfpu(opcode) ? "arithmetic" : "other";
  }
}

/// One bit for each register that it names or implies.
uint32_t registers_of(const Instruction& in, Arch arch) {
  using enum Opcode;
  uint32_t used = in.opcode == sfpconfig || in.opcode == sfploadmacro || in.opcode == sfpshft2 ? 1U << in.vd : 0;
  for (const OperandForm& operand : find_form(in.opcode, arch)->operands) {
    if (operand.style == OperandForm::Style::lreg) used |= 1U << (in.*operand.field & 15);
  }
  switch (in.opcode) {
    case sfpconfig: return used & ~0x1feU;
    case sfplut: return used | 0x0f;
    case sfplutfp32: return used | 0x7f;
    case sfptransp: return used | 0xff;
    case sfpshft2: return used | (in.mod <= 2 ? 0x0f : 1U << in.vb);
    case sfpmad:
    case sfpadd:
    case sfpmul:
    case sfpmul24:
    case sfpaddi:
    case sfpmuli: return used | ((in.mod & 12) != 0 ? 0xff : 0);  // L7 chooses a register as it runs.
    default: return used;
  }
}

std::vector<int> unused_registers(const KernelCycles& kernel) {
  const Arch arch = kernel.program->arch;
  uint32_t used = 0;
  for (const ListedIssue& issue : kernel.listing) {
    if (const auto in = decode(issue.word, arch); in && is_sfpu(in->opcode)) used |= registers_of(*in, arch);
  }
  // The init's constants and its templates for load macros outlive it.
  for (const Step& step : kernel.program->init) {
    const auto in = step.kind == Step::Kind::instruction ? decode(step.word, arch) : std::nullopt;
    if (!in || !is_sfpu(in->opcode) || in->vd < 12) continue;
    used |= in->opcode == Opcode::sfpconfig ? 1U << in->vd : registers_of(*in, arch) & ~(1U << in->vd);
  }
  std::vector<int> unused{0, 1, 2, 3, 4, 5, 6, 7, 12, 13, 14};
  std::erase_if(unused, [&](int lreg) { return ((used >> lreg) & 1) != 0 || (arch == Arch::grayskull && lreg > 3); });
  return unused;
}

}  // namespace

KernelTotals totals_of(const KernelCycles& kernel) {
  KernelTotals totals{.free_registers = unused_registers(kernel)};
  for (const ListedIssue& issue : kernel.listing) {
    for (KindTotals* sum : {&totals.all, &totals.lines[{issue.source.file, issue.source.line}]}) {
      (*sum)[kind_index(cycle_kind(issue))] += 1;
      (*sum)[kind_index("stalls")] += issue.stall;
      (*sum)[kind_index("riscv")] += issue.starved;
    }
  }
  return totals;
}

}  // namespace sfpusim
