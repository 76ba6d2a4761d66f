// Numbers in the cells of a table, whichever locale wrote them.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/number.hpp"
#include "io/text/source.hpp"

namespace sfpusim::text_input {

/// "1,234.5" with `point` '.', and "1.234,5" or "1 234,5" with `point` ','.
std::optional<Number> parse_cell(std::string_view cell, char point);

/// A bit pattern without "0x": 4 or 8 hex digits, or one short enough to have only decimal digits.
std::optional<Number> parse_bare_pattern(std::string_view cell);

/// Whether these words are such patterns: nearly all could be, and one could be nothing else.
bool are_bare_patterns(std::span<const std::string_view> words);

/// A table has one decimal mark. Where its cells do not show which, as in "1,234" alone, this fails.
std::vector<Number> parse_cells(const Source& source, std::span<const std::string_view> cells);

}  // namespace sfpusim::text_input
