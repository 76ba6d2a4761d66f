// An Inspection as text and as JSON.
#pragma once

#include <string>

#include "inspect/inspect.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string inspect_text(const Inspection& inspection);
Json inspect_json(const Inspection& inspection);

}  // namespace sfpusim
