// JSON conventions, and a Case as JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "verify/case.hpp"

namespace sfpusim {

using Json = nlohmann::ordered_json;

/// A non-finite number is the string "nan", "inf" or "-inf".
Json json_number(double value);
double number_from(const Json& json);

/// Errors give `name`, the line and the column. Nesting is limited.
Json parse_json(std::string_view text, const std::string& name);

/// Indented, with a final newline. Bytes that are not UTF-8 are replaced.
std::string json_text(const Json& json);

/// Paths are written relative to `folder` if one is given. Data in memory is embedded.
Json case_to_json(const Case& c, const std::string& folder = {});
Case case_from_json(const Json& json, const std::string& folder = {});

}  // namespace sfpusim
