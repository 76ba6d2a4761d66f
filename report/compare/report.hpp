// A Comparison for a terminal, a pull request, a spreadsheet, a program and a browser.
#pragma once

#include <string>

#include "verify/compare.hpp"
#include "verify/json.hpp"

namespace sfpusim {

std::string compare_text(const Comparison& comparison);
std::string compare_markdown(const Comparison& comparison);
std::string compare_csv(const Comparison& comparison);
Json compare_json(const Comparison& comparison);
std::string compare_html(const Comparison& comparison);

}  // namespace sfpusim
