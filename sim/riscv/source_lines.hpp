// Code addresses to source lines, from DWARF.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/riscv/elf_file.hpp"

namespace sfpusim::riscv {

struct SourceLine {
  std::string file;
  uint32_t line = 0;                  ///< 0 if the file has no debug information for the address.
  std::vector<SourceLine> callers{};  ///< The calls that it was inlined through, from the outside in.
};

using SourceLines = std::map<uint32_t, SourceLine>;

/// Fills in the line of each address. Nearly every instruction comes from a function inlined from sfpi.h, so this is
/// the innermost call that the kernel's author wrote.
void find_source_lines(const ElfFile& elf, SourceLines& lines);

}  // namespace sfpusim::riscv
