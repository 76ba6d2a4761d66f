// A kernel's issue slots as an annotated listing.
#pragma once

#include <string>
#include <string_view>

#include "inspect/cycles.hpp"

namespace sfpusim {

/// "operand" or "unit-busy"; empty if there is no stall.
std::string_view name(Issue::Stall reason);

/// Each stall stands beside its instruction. A stretch that repeats is shown once, with its count.
std::string listing_text(const KernelCycles& kernel);

}  // namespace sfpusim
