// Cycles as text and as JSON.
#pragma once

#include <string>

#include "inspect/cycles.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string cycles_text(const Cycles& cycles);
Json cycles_json(const Cycles& cycles);

}  // namespace sfpusim
