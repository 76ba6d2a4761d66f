// The ELF loader, the RISC-V interpreter and the line table.
#include "sim/launch/capture.hpp"
#include "tests/fuzz/fuzz.hpp"

void sfpusim::try_input(const std::string& bytes) { capture_elf(bytes, "input.elf", Arch::wormhole); }
