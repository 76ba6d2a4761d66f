// What the targets share. Each defines `try_input`, and may refuse an input only with an Error.
#pragma once

#include <cstdint>
#include <string>

#include "arch/chip.hpp"
#include "base/error.hpp"

namespace sfpusim {

void try_input(const std::string& bytes);

/// The length picks the chip, so that real files serve as seeds unchanged.
inline Arch arch_for(const std::string& bytes) { return all_archs[bytes.size() % all_archs.size()]; }

}  // namespace sfpusim
