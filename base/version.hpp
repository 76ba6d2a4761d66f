#pragma once

#include <string_view>

namespace sfpusim {

/// The version of sfpusim itself.
std::string_view version();

}  // namespace sfpusim
