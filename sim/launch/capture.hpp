// From a RISC-V executable to the Tensix instructions that it pushes.
#pragma once

#include <string>

#include "sim/program.hpp"

namespace sfpusim {

/// Runs the entry points that the harness defines: `sfpusim_init` once, and `sfpusim_tile` twice, which must do the
/// same both times. `bytes` is the ELF file, and `label` is its name, in errors and as the first
/// of Program::files.
Program capture_elf(std::string bytes, const std::string& label, Arch arch);

}  // namespace sfpusim
