// Names as they are pasted from a script or a log.
#pragma once

#include <string_view>

namespace sfpusim {

/// The last part of "ttnn.bfloat16", "DataType::BFLOAT16" or "MathFidelity.HiFi2".
constexpr std::string_view unqualified(std::string_view name) {
  const size_t mark = name.find_last_of(".:");
  return mark == std::string_view::npos || mark + 1 == name.size() ? name : name.substr(mark + 1);
}

}  // namespace sfpusim
