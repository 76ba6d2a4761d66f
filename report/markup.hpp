// Markdown and CSV in which users' text stays text.
#pragma once

#include <string>
#include <string_view>

#include "report/accuracy.hpp"

namespace sfpusim {

std::string markdown_text(std::string_view text);

/// After a blank line. The last cell of a short row goes in the last column.
std::string markdown_table(const TextTable& table);

std::string csv_text(std::string_view text);
/// Null is an empty cell.
std::string csv_cell(const Json& value);

}  // namespace sfpusim
