// TOSA's verdict on files, as text and as JSON.
#pragma once

#include <string>

#include "verify/json.hpp"
#include "verify/tosa/files.hpp"

namespace sfpusim {

std::string tosa_text(const tosa::FileVerdict& verdict);
Json tosa_json(const tosa::FileVerdict& verdict);

}  // namespace sfpusim
