// The op library, and one op's graph and assembly.
#pragma once

#include <string>

#include "inspect/describe.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string list_text();
Json list_json();

std::string description_text(const Description& description);
Json description_json(const Description& description);

}  // namespace sfpusim
