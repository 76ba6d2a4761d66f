// The first section of a comparison's page.
#pragma once

#include "report/compare/axes.hpp"
#include "report/html/page.hpp"

namespace sfpusim {

/// A chart has this many colours.
inline constexpr size_t most_lines = 8;

html::Html conclusion_section(const Comparison& comparison);

}  // namespace sfpusim
