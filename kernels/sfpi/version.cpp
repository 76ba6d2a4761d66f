#include "kernels/sfpi/version.hpp"

#include "base/error.hpp"
#include "base/process.hpp"

namespace sfpusim::sfpi {

std::string compiler_version(const Toolchain& toolchain) {
  const ScratchFolder scratch(cache_folder());
  const ProcessOutcome outcome = run_process({working_driver(toolchain, scratch.path()), "--version"});
  std::string first_line = outcome.output.substr(0, outcome.output.find('\n'));
  if (!outcome.succeeded) fail(ErrorKind::input, "the compiler does not start: {}", first_line);
  return first_line;
}

}  // namespace sfpusim::sfpi
