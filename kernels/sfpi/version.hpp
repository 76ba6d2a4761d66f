// Asking a compiler for its version.
#pragma once

#include <string>

#include "kernels/sfpi/toolchain.hpp"

namespace sfpusim::sfpi {

/// The first line that it prints. Fails if it does not start.
std::string compiler_version(const Toolchain& toolchain);

}  // namespace sfpusim::sfpi
