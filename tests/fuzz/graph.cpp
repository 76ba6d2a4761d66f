// The .op parser and the resolver.
#include "kernels/language/op.hpp"
#include "tests/fuzz/fuzz.hpp"

void sfpusim::try_input(const std::string& bytes) {
  // An input must not name files outside the working folder, nor start a compiler.
  const bool names_kernel = bytes.find("sfpu") != std::string::npos;
  if (bytes.empty() || (names_kernel && bytes.find('/') != std::string::npos)) return;
  const OpSource source{.name = "input.op", .text = bytes, .sfpi = {.tt_metal = "no-toolchain"}};
  const OpSettings settings{.arch = arch_for(bytes)};
  const TensorType type{.shape = {2, 3, 32, 40}};
  resolve_op(source, settings, std::vector(op_signature(source, settings).operands.size(), type), type);
}
