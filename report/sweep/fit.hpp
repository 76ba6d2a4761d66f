// What `fit` found.
#pragma once

#include "verify/fit/fit.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string fit_text(const Fit& fit);
Json fit_json(const Fit& fit);

}  // namespace sfpusim
