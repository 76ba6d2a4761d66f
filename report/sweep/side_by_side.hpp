// Several sweeps in one table and two plots.
#pragma once

#include "verify/json.hpp"
#include "verify/sweep/side_by_side.hpp"

namespace sfpusim {

std::string side_by_side_text(const std::vector<SweptKernel>& kernels);
Json side_by_side_json(const std::vector<SweptKernel>& kernels);
std::string side_by_side_html(const std::vector<SweptKernel>& kernels);

}  // namespace sfpusim
