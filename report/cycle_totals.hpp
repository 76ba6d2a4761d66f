// A kernel's cycles by source line and by kind.
#pragma once

#include "inspect/cycles.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string totals_text(const KernelCycles& kernel);
/// `by_kind`, `by_line` and `free_registers`.
Json totals_json(const KernelCycles& kernel);

}  // namespace sfpusim
