// What `doctor` prints.
#pragma once

#include <string>

#include "inspect/doctor.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string doctor_text(const Checkup& checkup);
Json doctor_json(const Checkup& checkup);

}  // namespace sfpusim
