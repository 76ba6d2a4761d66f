// What `doctor` prints.
#pragma once

#include <string>

#include "inspect/doctor.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string doctor_text(const Checkup& checkup);

/// `ttnn` is what python/sfpusim/program found.
std::string ttnn_text(const Json& ttnn);
Json doctor_json(const Checkup& checkup, const Json& ttnn);

}  // namespace sfpusim
