// Numbers that users type in options.
#pragma once

#include <optional>
#include <string_view>

namespace sfpusim {

/// A number or arithmetic on numbers, such as `-pi` or `2**-126`, in any letter case; nothing for other text.
std::optional<double> typed_number(std::string_view text);

/// Refuses `^` in an expression over floats, where it can only be meant as a power.
void refuse_caret(std::string_view text);

}  // namespace sfpusim
