// Laying out text for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/wording.hpp"

namespace sfpusim {

inline constexpr size_t page_width = 120;

/// "3.2 us", "1.5 ms"
std::string duration_text(double seconds);

/// `label`, padded to `indent` columns, then `text` wrapped at the page width under that indent. Ends with a newline.
std::string hanging(std::string_view label, std::string_view text, size_t indent);

/// Rows in aligned columns, two spaces apart. `alignment` has an 'l' or an 'r' for each column; the default is left.
std::string table_text(const std::vector<std::vector<std::string>>& rows, std::string_view alignment = {},
                       size_t indent = 0);

}  // namespace sfpusim
