// An RngResult as text, as JSON and as a page.
#pragma once

#include <string>

#include "verify/json.hpp"
#include "verify/rng/rng.hpp"

namespace sfpusim {

/// "Uniform on [32.25, 33)"
std::string law_text(const RngResult& result);

/// A value of the result's dtype, in the fewest digits that name it.
std::string sample_text(double value, const RngResult& result);

/// "0.41", "below 1e-300"; empty for a test that has none.
std::string p_value_text(const RngTest& test);

/// How often a perfect generator fails.
std::string false_alarm_text(const RngResult& result);

std::string rng_text(const RngResult& result);
Json rng_json(const RngResult& result);
std::string rng_html(const RngResult& result);

}  // namespace sfpusim
