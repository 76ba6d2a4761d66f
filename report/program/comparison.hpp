// One ttnn program on several chips and installations of ttnn.
#pragma once

#include <string>

#include "verify/json.hpp"

namespace sfpusim::program {

/// Each of `rows` is the JSON of `explain` with `python` and `unavailable`, or if that is set only those, `op` and
/// `board`. This adds each row's `label` and `device_seconds`, the `conclusion` and the `pairs`.
Json comparison_json(Json rows);

// These take what that gives.
std::string comparison_text(const Json& comparison);
std::string comparison_markdown(const Json& comparison);
std::string comparison_csv(const Json& comparison);
std::string comparison_page(const Json& comparison);

}  // namespace sfpusim::program
