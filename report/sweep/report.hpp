// A Sweep as text, as JSON and as a page.
#pragma once

#include <string>

#include "verify/json.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {

std::string sweep_text(const Sweep& sweep);
Json sweep_json(const Sweep& sweep);
std::string sweep_html(const Sweep& sweep);

}  // namespace sfpusim
