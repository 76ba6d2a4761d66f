#include <fmt/core.h>

#include "arch/isa.hpp"
#include "sim/assembly/assembler.hpp"

namespace sfpusim {

std::string disassemble(const Step& step, Arch arch) {
  const bool per_core = step.argument >= 0;
  if (step.kind == Step::Kind::seed) {
    return per_core ? fmt::format(".seed arg{}", int{step.argument}) : fmt::format(".seed {:#x}", step.word);
  }
  if (!per_core) return disassemble(step.word, arch);
  const Instruction load = decode(step.word, arch).value_or(Instruction{});
  return fmt::format("{} L{}, arg{}, {}", name(load.opcode), load.vd, int{step.argument}, load.mod);
}

std::string disassemble(const Program& program) {
  std::string text;
  const auto section = [&](std::string_view heading, const std::vector<Step>& steps) {
    text += heading;
    for (const Step& step : steps) {
      if (step.gap != 0) text += fmt::format("    .gap {}\n", step.gap);
      text += fmt::format("    {}\n", disassemble(step, program.arch));
    }
  };
  if (!program.init.empty()) section(".init\n", program.init);
  section(".tile\n", program.tile);
  return text;
}

}  // namespace sfpusim
