// Whatever assembles must come back the same through the disassembler.
#include "sim/assembly/assembler.hpp"

#include <stdexcept>

#include "tests/fuzz/fuzz.hpp"

void sfpusim::try_input(const std::string& bytes) {
  AssemblyOptions options;
  options.open = [&](const std::string& path, const std::string&) {
    return SourceFile{path, bytes.substr(bytes.size() / 2)};
  };
  const std::string text = disassemble(assemble({"input.s", bytes}, arch_for(bytes), options));
  try {
    if (disassemble(assemble({"again.s", text}, arch_for(bytes))) != text)
      throw std::logic_error("a different program");
  } catch (const Error& error) {
    throw std::logic_error(error.what());
  }
}
