// An Explanation as a page.
#pragma once

#include <string>

#include "verify/explain/explain.hpp"

namespace sfpusim {

/// `explanation` is that of `prepared`, whose inputs and golden the charts need.
std::string explain_html(const Prepared& prepared, const Explanation& explanation, const Threads& host = {});

}  // namespace sfpusim
