// An Explanation as text and as JSON.
#pragma once

#include <string>

#include "verify/explain/explain.hpp"
#include "verify/json.hpp"

namespace sfpusim {

/// "over 99%", "35%", "under 1%", "-12%"
std::string share_text(double share);

/// A bare kernel's site is its file, so the line is added to that.
std::string site_text(const Rung& rung);

/// Names the cheapest remedy that passes, or says that none does. Empty if the result passes or none was tried.
std::string remedy_advice(const Explanation& explanation);

std::string explain_text(const Explanation& explanation);

/// The keys of `run_json`, and the explanation's.
Json explain_json(const Explanation& explanation);

}  // namespace sfpusim
