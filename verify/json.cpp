#include "verify/json.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace sfpusim {

Json json_number(double value) { return std::isfinite(value) ? Json(value) : Json(number_text(value)); }

double number_from(const Json& json) {
  if (json.is_number()) return json.get<double>();
  if (json == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (json == "inf") return std::numeric_limits<double>::infinity();
  if (json == "-inf") return -std::numeric_limits<double>::infinity();
  fail(ErrorKind::input, "expected a number, but found {}", json.is_string() ? json.dump() : json.type_name());
}

Json parse_json(std::string_view text, const std::string& name) {
  constexpr int deepest = 200;
  try {
    return Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > deepest) fail(ErrorKind::input, "{}: the JSON is nested more than {} deep", name, deepest);
      return true;
    });
  } catch (const Json::parse_error& error) {
    const std::string_view before = text.substr(0, std::max<size_t>(error.byte, 1) - 1);
    const std::string_view message = error.what();
    const size_t reason = message.find(" - ");
    fail_at({name, 1 + static_cast<int>(std::count(before.begin(), before.end(), '\n')),
             static_cast<int>(before.size() - before.rfind('\n'))},
            fmt::format("not valid JSON: {}", message.substr(reason == std::string_view::npos ? 0 : reason + 3, 200)));
  } catch (const Json::out_of_range&) {
    fail(ErrorKind::input, "{}: a number is outside the range of a double", name);
  }
}

std::string json_text(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace sfpusim
